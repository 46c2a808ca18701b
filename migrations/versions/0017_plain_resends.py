"""Drop two marks on turns that the rule for resends does not read."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    for table in ("turns", "turn_tombstones"):
        for column in ("from_start", "resent"):
            op.drop_column(table, column)
