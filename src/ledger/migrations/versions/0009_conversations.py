"""The order of conversations' turns, the tombstones of erased ones, and where edits stand."""

import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index, create_table

revision = "0009"
down_revision = "0008"

_TURN = (
    "digest text, message_key text?, by_user int, from_start int, resent int, "
    "replaces int, occurred_at int?"
)


def upgrade() -> None:
    listed = "list text, place int, record int"
    create_table("turns", key=f"tenant_id int, generation int, {listed}", columns=_TURN)
    create_table("turn_tombstones", key=f"tenant_id int, {listed}", columns=_TURN)
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.add_column("memories", sa.Column("edited_in", text))
    op.add_column("memories", sa.Column("first_position", sa.BigInteger()))
    create_index(
        "memories_by_edit",
        "memories",
        "tenant_id generation edited_in first_position record",
        "since <> -5 AND edited_in IS NOT NULL",
    )
