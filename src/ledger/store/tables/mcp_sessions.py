"""The state of MCP sessions over HTTP, encrypted. Any worker can then serve any request."""

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, required
from ledger.store.db.sql import BYTES, TENANT, TEXT

mcp_sessions = sa.Table(
    "mcp_sessions",
    metadata,
    key("tenant_id"),
    key("id", TEXT),
    required("user_id", TEXT),
    required("expires_at"),
    required("state", BYTES),
)

_s = mcp_sessions.c
_ONE = sa.select(_s.state).where(
    _s.tenant_id == TENANT, _s.id == sa.bindparam("session"), _s.expires_at > sa.bindparam("now")
)
_LOCK_ONE = _ONE.with_for_update()
_DELETE = sa.delete(mcp_sessions).where(_s.tenant_id == TENANT)


def find(
    connection: Connection, tenant_id: int, session_id: str, now: int, *, locked: bool = False
) -> bytes | None:
    statement = _LOCK_ONE if locked else _ONE
    rows = connection.run(statement, tenant=tenant_id, session=session_id, now=now)
    return rows[0][0] if rows else None


def save(
    connection: Connection,
    tenant_id: int,
    session_id: str,
    user_id: str,
    expires_at: int,
    state: bytes,
) -> None:
    connection.upsert(mcp_sessions, [(tenant_id, session_id, user_id, expires_at, state)])


def delete(connection: Connection, tenant_id: int, session_id: str) -> None:
    connection.run(_DELETE.where(_s.id == session_id), tenant=tenant_id)


def expire(connection: Connection, tenant_id: int, now: int) -> None:
    connection.run(_DELETE.where(_s.expires_at <= now), tenant=tenant_id)


def forget_user(connection: Connection, tenant_id: int, user_id: str) -> int:
    of_user = _DELETE.where(_s.user_id == user_id).returning(_s.id)
    return len(connection.run(of_user, tenant=tenant_id))
