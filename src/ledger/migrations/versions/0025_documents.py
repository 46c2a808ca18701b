"""A column and an index, to find a document's passages among the memories."""

import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    """No stored memory is a passage, so there is nothing to fill in."""
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.add_column("memories", sa.Column("document", text))
    columns = "tenant_id generation document until user_id"
    create_index(
        "memories_by_document", "memories", columns, "since <> -11 AND document IS NOT NULL"
    )
