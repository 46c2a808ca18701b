"""People, agents and intake."""

from ledger.migrations.shapes import create_record_table

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    create_record_table(
        "profiles",
        columns="email text?, orcid text?",
        indexes={"email": "email until", "orcid": "orcid until"},
    )
