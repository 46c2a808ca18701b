"""Webhooks: where each goes, its secret, and when it is next tried."""

from ledger.migrations.shapes import create_table

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    create_table(
        "webhooks",
        key="tenant_id int, subscription text",
        columns="url text, secret bytes, reflex_target float, created_at int, failures int, "
        "due_at int?",
    )
