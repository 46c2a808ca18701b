"""Fold two marks on turns into the one that the rule for resends reads."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    for table in ("turns", "turn_tombstones"):
        op.execute(f"UPDATE {table} SET resent = 1 WHERE from_start = 1 AND resent = 0")
        op.drop_column(table, "from_start")
