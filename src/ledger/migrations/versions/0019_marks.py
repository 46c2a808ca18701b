"""Narrow indexes, to find a user's latest offset, ended beliefs and held conflicts."""

import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index

revision = "0019"
down_revision = "0018"

_OF_USER = "user_id IS NOT NULL"
_ENDING = f"valid_to < {2**62} AND predicate <> 'agent_session.item'"
_INDEXES = (
    ("memories", "offset", 8, "user_id until offset_at", f"offset_at IS NOT NULL AND {_OF_USER}"),
    ("beliefs", "ending", 12, "user_id until since", f"{_ENDING} AND {_OF_USER}"),
    ("intake_items", "open", 8, "subject until record", "status = 'conflict' AND resolved = 0"),
)


def upgrade() -> None:
    """No stored memory has an offset, so there is nothing to fill in."""
    op.add_column("memories", sa.Column("offset_at", sa.BigInteger()))
    for table, index, mark, columns, only in _INDEXES:
        where = f"since <> -{mark} AND {only}"
        create_index(f"{table}_by_{index}", table, f"tenant_id generation {columns}", where)
