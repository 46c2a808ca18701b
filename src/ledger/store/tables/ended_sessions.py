"""The hashes of the console's sessions that were signed out of, until they would have expired."""

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata
from ledger.store.db.sql import TENANT, TEXT

ended_sessions = sa.Table(
    "ended_sessions", metadata, key("tenant_id"), key("hash", TEXT), key("expires_at")
)

_c = ended_sessions.c
_FIND = sa.select(_c.hash).where(_c.tenant_id == TENANT, _c.hash == sa.bindparam("session"))
_EXPIRE = sa.delete(ended_sessions).where(
    _c.tenant_id == TENANT, _c.expires_at < sa.bindparam("now")
)


def has(connection: Connection, tenant_id: int, hashed: str) -> bool:
    return bool(connection.run(_FIND, tenant=tenant_id, session=hashed))


def add(connection: Connection, tenant_id: int, hashed: str, expires_at: int) -> None:
    connection.upsert(ended_sessions, [(tenant_id, hashed, expires_at)])


def expire(connection: Connection, tenant_id: int, now: int) -> None:
    connection.run(_EXPIRE, tenant=tenant_id, now=now)
