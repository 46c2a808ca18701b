"""Narrow indexes, to find the replies that saw another user's record or answer an earlier turn."""

import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index

revision = "0021"
down_revision = "0020"

_INDEXES = (
    ("across_users", 9, "record until", "saw_other_users = 1"),
    ("answer", 10, "answers_position record", "answers_position IS NOT NULL"),
)


def upgrade() -> None:
    """No stored reply has either, so there is nothing to fill in."""
    for column in ("saw_other_users", "answers_position"):
        op.add_column("memories", sa.Column(column, sa.BigInteger()))
    for index, mark, columns, only in _INDEXES:
        where = f"since <> -{mark} AND {only}"
        create_index(f"memories_by_{index}", "memories", f"tenant_id generation {columns}", where)
