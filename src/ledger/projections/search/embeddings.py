"""The vector of each memory and belief, by model. Of a long text, it covers the start.

A record's text never changes, so vectors belong to no generation, and a rebuild keeps them. They
are made in the order of the log, so the highest record that has one says how far that has come.

A record whose text a model refused has an empty row under "refused:" and the model's name. So the
key finds those rows, erasure reaches them, and no search meets them. One that is kept from
models has such a row under "skipped:". A row has a hash of the name, which is shorter.
"""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

import sqlalchemy as sa

from ledger.domain.beliefs.items import is_unindexed
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.memories.memories import MEMORIES
from ledger.projections.search import neighbours, pieces
from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, required
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import BYTES, INTEGER, TENANT, number, one_of
from ledger.store.log import tenants
from ledger.store.log.tenants import Head
from ledger.store.models.projection import Catalog, Projection, Target
from ledger.store.models.records import CURRENT, RecordTable
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.memories import Memory

SEARCHED: Sequence[RecordTable[Any]] = (BELIEFS, MEMORIES)

embeddings = sa.Table(
    "embeddings",
    metadata,
    key("tenant_id"),
    key("model"),
    key("record"),
    required("vector", BYTES),
)


class Embedding(NamedTuple):
    """The vector of one record.

    `vector` is empty if it was refused or skipped. `point` is it for pgvector, if in use.
    """

    record: Belief | Memory
    vector: bytes
    point: str | None


_e = embeddings.c
_OF_MODEL = (_e.tenant_id == TENANT, _e.model == sa.bindparam("model"))
_VECTORS = sa.select(_e.record, _e.vector).where(*_OF_MODEL)
_BETWEEN = _VECTORS.where(
    _e.record.between(sa.bindparam("first", type_=INTEGER), sa.bindparam("last", type_=INTEGER))
)
_LATEST = (
    _VECTORS.where(_e.record < sa.bindparam("before", type_=INTEGER))
    .order_by(_e.record.desc())
    .limit(sa.bindparam("count", type_=INTEGER))
)
_REACHED = sa.select(
    *(
        sa.select(_e.record)
        .where(_e.tenant_id == TENANT, _e.model == sa.bindparam(name))
        .order_by(_e.record.desc())
        .limit(number(1))
        .scalar_subquery()
        for name in ("model", "refused", "skipped")
    )
)
_DELETE_MODEL = sa.delete(embeddings).where(*_OF_MODEL)
_DELETE_OF_MODEL = _DELETE_MODEL.where(one_of(_e.record, "records"))
_NEXT_MODEL = (
    sa.select(_e.model)
    .where(_e.tenant_id == TENANT, _e.model > sa.bindparam("after", type_=INTEGER))
    .order_by(_e.model)
    .limit(number(1))
)
_INSERT = sa.text(
    "INSERT INTO embeddings VALUES (:tenant, :key, :record, :vector) ON CONFLICT DO NOTHING"
)
_FOLLOWING = {
    table: sa.select(table.c.state)
    .where(*table.within("record"), table.c.until == number(CURRENT))
    .where(table.c.record > sa.bindparam("after", type_=INTEGER))
    .order_by(table.c.record)
    .limit(sa.bindparam("count", type_=INTEGER))
    for table in SEARCHED
}
_PRESENT = {table: sa.select(table.c.record).where(*table.within("record")) for table in SEARCHED}


def reached(connection: Connection, tenant_id: int, model: str) -> int:
    """The highest record that has a vector, or was refused or skipped, or 0."""
    names = {"model": _key(model), "refused": _refused(model), "skipped": _skipped(model)}
    [row] = connection.run(_REACHED, tenant=tenant_id, **names)
    return max(record or 0 for record in row)


def latest(connection: Connection, tenant_id: int, model: str, count: int) -> dict[int, bytes]:
    """The vectors of the highest records, highest first."""
    name = _key(model)
    return dict(connection.run(_LATEST, tenant=tenant_id, model=name, before=CURRENT, count=count))


def refused(
    connection: Connection, tenant_id: int, model: str, count: int, before: int = CURRENT
) -> list[int]:
    """The records whose text the model refused, highest first."""
    name = _refused(model)
    rows = connection.run(_LATEST, tenant=tenant_id, model=name, before=before, count=count)
    return [record for record, _empty in rows]


def of(connection: Connection, tenant_id: int, model: str, records: list[int]) -> dict[int, bytes]:
    """Records that fill half of their range, or more, are read in one scan and not one by one."""
    owner = {"tenant": tenant_id, "model": _key(model)}
    first, last = min(records, default=0), max(records, default=0)
    if last - first < 2 * len(records):
        found: dict[int, bytes] = dict(connection.run(_BETWEEN, **owner, first=first, last=last))
        return {record: found[record] for record in records if record in found}
    return dict(connection.run(seeking(connection, _VECTORS, "record"), **owner, keys=records))


def following(
    connection: Connection, catalog: Catalog, head: Head, after: int, count: int
) -> list[Belief | Memory]:
    """The tenant's next memories and beliefs, in any status."""
    found: list[Belief | Memory] = []
    for table, statement in _FOLLOWING.items():
        target = catalog.target(connection, head, catalog.projection_of[table])
        found += [table.decode(row[0]) for row in target.run(statement, after=after, count=count)]
    return sorted(found, key=lambda one: one.position)[:count]


def store(
    connection: Connection, catalog: Catalog, tenant_id: int, model: str, made: Sequence[Embedding]
) -> None:
    rows = [
        {"tenant": tenant_id, "model": model, "key": _key_for(one, model), "vector": one.vector}
        | {"record": one.record.position, "user": one.record.user_id, "point": one.point}
        for one in made
    ]
    connection.run_many(_INSERT, rows)
    if points := [row for row in rows if row["point"] is not None]:
        connection.run_many(neighbours.INSERT, points)
    taken = [one.record.position for one in made if one.vector]
    connection.run(_DELETE_OF_MODEL, tenant=tenant_id, model=_refused(model), records=taken)
    _drop_erased(connection, catalog, tenant_id, {one.record.position for one in made})


def store_pieces(
    connection: Connection,
    catalog: Catalog,
    tenant_id: int,
    model: str,
    made: Sequence[pieces.RecordPieces],
) -> None:
    pieces.insert(connection, tenant_id, model, made)
    _drop_erased(connection, catalog, tenant_id, {one.record.position for one in made})


def _drop_erased(connection: Connection, catalog: Catalog, tenant_id: int, gone: set[int]) -> None:
    """The head is locked only after the slow inserts, to take back what was erased meanwhile."""
    [head] = tenants.lock(connection, [tenant_id])
    for table, statement in _PRESENT.items():
        target = catalog.target(connection, head, catalog.projection_of[table])
        gone -= {
            record
            for (record,) in target.run(seeking(connection, statement, "record"), keys=sorted(gone))
        }
    _delete(connection, tenant_id, sorted(gone))


def discard(connection: Connection, tenant_id: int, model: str) -> None:
    for name in (_key(model), _refused(model), _skipped(model)):
        connection.run(_DELETE_MODEL, tenant=tenant_id, model=name)
    connection.run(pieces.DELETE_MODEL, tenant=tenant_id, model=model)
    neighbours.delete_model(connection, tenant_id, model)


def _key_for(made: Embedding, model: str) -> int:
    if made.vector:
        return _key(model)
    return _skipped(model) if is_unindexed(made.record) else _refused(model)


def _skipped(model: str) -> int:
    return _key(f"skipped:{model}")


def _refused(model: str) -> int:
    return _key(f"refused:{model}")


@lru_cache(maxsize=64)
def _key(name: str) -> int:
    return int.from_bytes(sha256(name.encode()).digest()[:6]) >> 1


def _delete(connection: Connection, tenant_id: int, records: list[int]) -> None:
    """Under every model that the tenant has used."""
    if records:
        model = -1
        while following := connection.run(_NEXT_MODEL, tenant=tenant_id, after=model):
            [(model,)] = following
            connection.run(_DELETE_OF_MODEL, tenant=tenant_id, model=model, records=records)
        connection.run(pieces.DELETE_RECORDS, tenant=tenant_id, records=records)
        neighbours.delete_records(connection, tenant_id, records)


def _forget(target: Target, records: Sequence[Record]) -> None:
    gone = [one.position for one in records if isinstance(one, Belief | Memory)]
    _delete(target.connection, target.tenant_id, gone)


PROJECTION = Projection("embeddings", version=1, forget=_forget)
"""It projects nothing in a write. `ledger.service.search.embeddings` fills the tables."""
