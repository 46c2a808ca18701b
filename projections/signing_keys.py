"""Users' public signing keys."""

from ledger.domain import signing_keys
from ledger.store.projection import Projection
from ledger.store.records import RecordTable
from ledger.store.schema import required
from ledger.store.sheet import Lookup
from ledger.store.sql import TEXT
from ledger.wire.signing_keys import SigningKey

SIGNING_KEYS = RecordTable(
    kind="signing key",
    name="signing_keys",
    state=SigningKey,
    prefix="sgk",
    events=[signing_keys.SigningKeyRegistered],
    evolve=signing_keys.evolve,
    columns=[required("public_key", TEXT)],
    values=lambda key: (key.public_key,),
    indexes={"key": ("public_key", "until")},
)
PROJECTION = Projection("signing_keys", version=1, records=[SIGNING_KEYS])

BY_KEY = Lookup(SIGNING_KEYS, "key", "public_key")
