"""Narrow indexes, to find the replies that have evidence or answer an earlier turn."""

import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index

revision = "0021"
down_revision = "0020"

_INDEXES = (
    ("evidence", 9, "saw_other_users user_id record", "saw_other_users IS NOT NULL"),
    ("answer", 10, "answers_position record", "answers_position IS NOT NULL"),
)


def upgrade() -> None:
    """No stored reply has either, so there is nothing to fill in."""
    for column in ("saw_other_users", "answers_position"):
        op.add_column("memories", sa.Column(column, sa.BigInteger()))
    for index, mark, columns, only in _INDEXES:
        where = f"since <> -{mark} AND {only}"
        create_index(f"memories_by_{index}", "memories", f"tenant_id generation {columns}", where)
