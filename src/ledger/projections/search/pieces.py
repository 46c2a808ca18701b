"""The vectors of a record beyond that of its start, one after another in a row, by model.

They follow the embeddings through the log. The last record of each batch gets a row even if it has
no pieces, so the highest row says how far that has come. `projections.embeddings` deletes them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ledger.projections.search import neighbours
from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, partial_index, required
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import BYTES, TENANT, TEXT, number, one_of
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory

pieces = sa.Table(
    "embedding_pieces",
    metadata,
    key("tenant_id"),
    key("model", TEXT),
    key("record"),
    required("vectors", BYTES),
    partial_index("embedding_pieces_by_record", "tenant_id", "record", where="record > 0"),
)


class RecordPieces(NamedTuple):
    """The vectors of one record's pieces.

    The vector of a refused piece is all zeros. `points` are for pgvector, where that is.
    """

    record: Belief | Memory
    vectors: bytes
    points: list[str]


_p = pieces.c
_OF_MODEL = (_p.tenant_id == TENANT, _p.model == sa.bindparam("model"))
_VECTORS = sa.select(_p.record, _p.vectors).where(*_OF_MODEL)
_REACHED = sa.select(_p.record).where(*_OF_MODEL).order_by(_p.record.desc()).limit(number(1))
_INSERT = sa.text(
    "INSERT INTO embedding_pieces VALUES (:tenant, :model, :record, :vectors) "
    "ON CONFLICT DO NOTHING"
)
DELETE_MODEL = sa.delete(pieces).where(*_OF_MODEL)
DELETE_RECORDS = sa.delete(pieces).where(
    _p.tenant_id == TENANT, one_of(_p.record, "records"), _p.record > number(0)
)


def reached(connection: Connection, tenant_id: int, model: str) -> int:
    rows = connection.run(_REACHED, tenant=tenant_id, model=model)
    return rows[0][0] if rows else 0


def of(connection: Connection, tenant_id: int, model: str, records: list[int]) -> dict[int, bytes]:
    each = seeking(connection, _VECTORS, "record")
    return dict(connection.run(each, tenant=tenant_id, model=model, keys=records))


def insert(
    connection: Connection, tenant_id: int, model: str, made: Sequence[RecordPieces]
) -> None:
    rows, points = [], []
    for record, vectors, own in made:
        row = {"tenant": tenant_id, "model": model, "record": record.position}
        rows.append(row | {"vectors": vectors})
        points += [
            row | {"user": record.user_id, "piece": piece, "point": point}
            for piece, point in enumerate(own)
        ]
    connection.run_many(_INSERT, rows)
    if points:
        connection.run_many(neighbours.INSERT_PIECE, points)
