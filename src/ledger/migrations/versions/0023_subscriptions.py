"""The positions of subscriptions, and an index that finds events by their type."""

from ledger.migrations.shapes import create_index, create_table

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    create_table(
        "subscriptions",
        key="tenant_id int, name text",
        columns="position int, types text?, user_hash text?, began_at int, updated_at int, "
        "error text?",
    )
    create_index("events_by_type", "events", "tenant_id type position", "version <> 0")
