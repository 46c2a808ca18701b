"""Users' email addresses and ORCID iDs."""

from ledger.domain.people import profiles
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.store.models.unit_of_work import Lookup
from ledger.wire.profiles import Profile

PROFILES = RecordTable(
    kind="profile",
    name="profiles",
    state=Profile,
    prefix="usr",
    events=[profiles.ProfileCreated, profiles.ProfileChanged],
    evolve=profiles.evolve,
    columns=[Column("email", TEXT, optional=True), Column("orcid", TEXT, optional=True)],
    indexes={"email": ("email", "until"), "orcid": ("orcid", "until")},
)
PROJECTION = Projection("profiles", version=1, records=[PROFILES])

BY_USER = Lookup(PROFILES, "user", "user_id")
BY_EMAIL = Lookup(PROFILES, "email", "email")
BY_ORCID = Lookup(PROFILES, "orcid", "orcid")
