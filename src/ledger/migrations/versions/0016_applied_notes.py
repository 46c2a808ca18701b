"""Which notes of erasures, revocations and holds the database has obeyed."""

from ledger.migrations.shapes import create_table

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    create_table("applied_notes", key="tenant_id int, name text")
