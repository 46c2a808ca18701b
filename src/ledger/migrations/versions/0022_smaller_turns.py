"""Vectors in one byte for each dimension, and the hashes on the lists of turns as bytes."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index, create_table

revision = "0022"
down_revision = "0021"

_CHUNK_ROWS = 500
_Row = tuple[Any, ...]


def upgrade() -> None:
    op.drop_index("embedding_pieces_by_record")
    for table in ("embeddings", "embedding_pieces", "turns"):
        op.rename_table(table, f"old_{table}")
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"ALTER INDEX {table}_pkey RENAME TO old_{table}_pkey")
    _convert_vectors()
    _convert_turns()


def _convert_vectors() -> None:
    dimensions = {
        (tenant, model): size // 2
        for tenant, model, size in op.get_bind().exec_driver_sql(
            "SELECT tenant_id, model, max(length(vector)) FROM old_embeddings GROUP BY 1, 2"
        )
    }

    def start(tenant: int, model: str, record: int, vector: bytes) -> _Row:
        key = int.from_bytes(sha256(model.encode()).digest()[:6]) >> 1
        return tenant, key, record, _quantised(vector, len(vector) // 2)

    def pieces(tenant: int, model: str, record: int, vectors: bytes) -> _Row:
        return tenant, model, record, _quantised(vectors, dimensions.get((tenant, model), 0))

    create_table("embeddings", key="tenant_id int, model int, record int", columns="vector bytes")
    _move("embeddings", "tenant_id model record vector", start)
    key = "tenant_id int, model text, record int"
    create_table("embedding_pieces", key=key, columns="vectors bytes")
    create_index("embedding_pieces_by_record", "embedding_pieces", "tenant_id record", "record > 0")
    _move("embedding_pieces", "tenant_id model record vectors", pieces)


def _quantised(halves: bytes, dimensions: int) -> bytes:
    """Vectors of another size than their model's are never searched, and stay as they are."""
    if not dimensions or len(halves) % (2 * dimensions):
        return halves
    vectors = np.frombuffer(halves, "<f2").reshape(-1, dimensions).astype(np.float32)
    largest = np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9)
    return bytes(np.rint(vectors * (127 / largest)).astype(np.int8).tobytes())


def _convert_turns() -> None:
    key = "tenant_id generation list place record"
    names = f"{key} digest message_key by_user resent replaces occurred_at"
    hashes = ("list", "digest", "message_key")
    columns = (
        sa.Column(
            name,
            sa.LargeBinary() if name in hashes else sa.BigInteger(),
            primary_key=name in key.split(),
            nullable=name in ("message_key", "occurred_at"),
            autoincrement=False,
        )
        for name in names.split()
    )
    # With a rowid, SQLite stores the key a second time, and here it is half of the row.
    op.create_table("turns", *columns, sqlite_with_rowid=False)

    def packed(*row: Any) -> _Row:
        return tuple(bytes.fromhex(value) if isinstance(value, str) else value for value in row)

    _move("turns", names, packed)


def _move(table: str, columns: str, convert: Callable[..., _Row]) -> None:
    connection, names = op.get_bind(), columns.split()
    select = sa.text(f"SELECT {', '.join(names)} FROM old_{table}")
    insert = sa.text(f"INSERT INTO {table} VALUES ({', '.join(f':{name}' for name in names)})")
    with connection.execute(select.execution_options(stream_results=True)) as rows:
        for chunk in rows.partitions(_CHUNK_ROWS):
            converted = [dict(zip(names, convert(*row), strict=True)) for row in chunk]
            connection.execute(insert, converted)
    op.drop_table(f"old_{table}")
