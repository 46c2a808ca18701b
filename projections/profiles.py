"""Users' email addresses and ORCID iDs."""

from ledger.domain import profiles
from ledger.store.projection import Projection
from ledger.store.records import RecordTable
from ledger.store.schema import optional
from ledger.store.sheet import Lookup
from ledger.store.sql import TEXT
from ledger.wire.profiles import Profile

PROFILES = RecordTable(
    kind="profile",
    name="profiles",
    state=Profile,
    prefix="usr",
    events=[profiles.ProfileCreated, profiles.ProfileChanged],
    evolve=profiles.evolve,
    columns=[optional("email", TEXT), optional("orcid", TEXT)],
    values=lambda profile: (profile.email, profile.orcid),
    indexes={"email": ("email", "until"), "orcid": ("orcid", "until")},
)
PROJECTION = Projection("profiles", version=1, records=[PROFILES])

BY_USER = Lookup(PROFILES, "user", "user_id")
BY_EMAIL = Lookup(PROFILES, "email", "email")
BY_ORCID = Lookup(PROFILES, "orcid", "orcid")
