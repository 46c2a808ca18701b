"""Drop two marks on turns that the rule for resends does not read."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    for table in ("turns", "turn_tombstones"):
        for column in ("from_start", "resent"):
            op.drop_column(table, column)
