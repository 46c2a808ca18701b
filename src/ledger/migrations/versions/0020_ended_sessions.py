"""Which of the console's sessions were signed out of."""

from ledger.migrations.shapes import create_table

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    create_table("ended_sessions", key="tenant_id int, hash text, expires_at int")
