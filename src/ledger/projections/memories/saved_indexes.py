"""Copies of large search indexes, so that a process need not build them again.

They hold hashes of words, so an erasure deletes each that could have what it takes.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, required
from ledger.store.db.sql import BYTES, TENANT, TEXT, one_of
from ledger.store.models.projection import Target
from ledger.store.models.records import COMMON
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship

saved_indexes = sa.Table(
    "saved_indexes",
    metadata,
    key("tenant_id"),
    key("scope", TEXT),
    required("format", TEXT),
    required("position"),
    required("packed", BYTES),
)

_c = saved_indexes.c
_WHERE = (
    _c.tenant_id == TENANT,
    _c.scope == sa.bindparam("scope"),
    _c.format == sa.bindparam("format"),
)
_PACKED = sa.select(_c.packed).where(*_WHERE)
_POSITION = sa.select(_c.position).where(*_WHERE)
_DELETE_ALL = sa.delete(saved_indexes).where(_c.tenant_id == TENANT)
_DELETE = _DELETE_ALL.where(one_of(_c.scope, "scopes"))


def read(connection: Connection, tenant_id: int, user_id: str | None, format: str) -> bytes | None:
    rows = connection.run(_PACKED, tenant=tenant_id, scope=_scope(user_id), format=format)
    return rows[0][0] if rows else None


def position(connection: Connection, tenant_id: int, user_id: str | None, format: str) -> int:
    rows = connection.run(_POSITION, tenant=tenant_id, scope=_scope(user_id), format=format)
    return rows[0][0] if rows else 0


def put(
    connection: Connection, tenant_id: int, user_id: str | None, format: str, at: int, packed: bytes
) -> None:
    connection.upsert(saved_indexes, [(tenant_id, _scope(user_id), format, at, packed)])


def _scope(user_id: str | None) -> str:
    return "tenant" if user_id is None else "public" if user_id == COMMON else f"user:{user_id}"


def forget(target: Target, records: Sequence[Record]) -> None:
    """A record of no user may be public, or have been, and so be in anyone's index."""
    owners = {one.user_id for one in records if isinstance(one, Belief | Memory | Relationship)}
    if None in owners:
        target.connection.run(_DELETE_ALL, tenant=target.tenant_id)
    elif owners:
        scopes = [_scope(one) for one in (None, *owners)]
        target.connection.run(_DELETE, tenant=target.tenant_id, scopes=scopes)
