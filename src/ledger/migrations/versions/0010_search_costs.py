"""Saved search indexes, an index of public memories, and each memory's associations in one row."""

from itertools import groupby, pairwise
from operator import itemgetter

import msgspec
import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index, create_table

revision = "0010"
down_revision = "0009"

_CHUNK_POSITIONS = 1000
_CHUNKS = sa.text(
    f"SELECT DISTINCT tenant_id, generation, memory / {_CHUNK_POSITIONS} FROM memory_associations"
)
_PAIRS = sa.text(
    "SELECT memory, millionths, other FROM memory_associations WHERE tenant_id = :tenant "
    "AND generation = :generation AND memory >= :first AND memory < :end ORDER BY 1, 2, 3"
)
_INSERT = sa.text("INSERT INTO memory_associates VALUES (:tenant, :generation, :memory, :others)")


def upgrade() -> None:
    create_table(
        "saved_indexes",
        key="tenant_id int, scope text",
        columns="format text, position int, packed bytes",
    )
    op.add_column("memories", sa.Column("public_pinned", sa.BigInteger()))
    op.execute("UPDATE memories SET public_pinned = pinned WHERE user_id = '' AND active = 1")
    create_index(
        "memories_by_public",
        "memories",
        "tenant_id generation public_pinned until record user_id agent_id since",
        "since <> -6 AND public_pinned IS NOT NULL",
    )
    key = "tenant_id int, generation int, memory int"
    create_table("memory_associates", key=key, columns="others bytes")
    _pack_associations(op.get_bind())
    op.drop_table("memory_associations")
    if op.get_bind().dialect.name == "sqlite":
        # With a rowid, the key is stored a second time, and here it is most of the row.
        options = {"sqlite_with_rowid": False}
        with op.batch_alter_table("memory_accesses", recreate="always", table_kwargs=options):
            pass


def _pack_associations(connection: sa.Connection) -> None:
    for tenant, generation, chunk in connection.execute(_CHUNKS).all():
        place, first = {"tenant": tenant, "generation": generation}, chunk * _CHUNK_POSITIONS
        pairs = connection.execute(
            _PAIRS, place | {"first": first, "end": first + _CHUNK_POSITIONS}
        )
        rows = []
        for memory, own in groupby(pairs.all(), itemgetter(0)):
            groups = {
                total: [b - a for a, b in pairwise([0, *map(itemgetter(2), alike)])]
                for total, alike in groupby(own, itemgetter(1))
            }
            rows.append(place | {"memory": memory, "others": msgspec.msgpack.encode(groups)})
        connection.execute(_INSERT, rows)
