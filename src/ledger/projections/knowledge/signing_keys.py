"""Users' public signing keys."""

from ledger.domain.knowledge import signing_keys
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.store.models.unit_of_work import Lookup
from ledger.wire.signing_keys import SigningKey

SIGNING_KEYS = RecordTable(
    kind="signing key",
    name="signing_keys",
    state=SigningKey,
    prefix="sgk",
    events=[signing_keys.SigningKeyRegistered],
    evolve=signing_keys.evolve,
    columns=[Column("public_key", TEXT)],
    indexes={"key": ("public_key", "until")},
)
PROJECTION = Projection("signing_keys", version=1, records=[SIGNING_KEYS])

BY_KEY = Lookup(SIGNING_KEYS, "key", "public_key")
