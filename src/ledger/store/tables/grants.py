"""OAuth grants. Only the hashes of their tokens are kept."""

from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, optional, required
from ledger.store.db.sql import BYTES, TENANT, TEXT

oauth_grants = sa.Table(
    "oauth_grants",
    metadata,
    key("tenant_id"),
    key("id", TEXT),
    required("key_id", TEXT),
    required("user_id", TEXT),
    required("client_id", TEXT),
    optional("request", TEXT),
    required("voucher_hash", BYTES),
    optional("spent_hash", BYTES),
    required("expires_at"),
    optional("access_hash", BYTES),
    optional("access_expires_at"),
)


class Grant(NamedTuple):
    """One issue of a grant: its code, or a pair of tokens. `id` starts with the grant's own.

    A voucher, the code or the refresh token, buys tokens until `expires_at`. `spent_hash` is of the
    voucher that bought these. `request` is what the client asked for, and only a code has it.
    """

    tenant_id: int
    id: str
    key_id: str
    user_id: str
    client_id: str
    request: str | None
    voucher_hash: bytes
    spent_hash: bytes | None
    expires_at: int
    access_hash: bytes | None
    access_expires_at: int | None


_g = oauth_grants.c
_ISSUES = (
    sa.select(oauth_grants)
    .where(_g.tenant_id == TENANT, _g.id >= sa.bindparam("first"), _g.id < sa.bindparam("past"))
    .order_by(_g.expires_at)
)
_DELETE = sa.delete(oauth_grants).where(_g.tenant_id == TENANT)


def issues(connection: Connection, tenant_id: int, grant_id: str) -> list[Grant]:
    """Oldest first."""
    rows = connection.run(_ISSUES, tenant=tenant_id, first=grant_id, past=f"{grant_id}~")
    return [Grant._make(row) for row in rows]


def save(connection: Connection, grant: Grant) -> None:
    connection.upsert(oauth_grants, [grant])


def delete(connection: Connection, grant: Grant) -> None:
    connection.run(_DELETE.where(_g.id == grant.id), tenant=grant.tenant_id)


def expire(connection: Connection, tenant_id: int, now: int) -> None:
    connection.run(_DELETE.where(_g.expires_at <= now), tenant=tenant_id)


def forget_user(connection: Connection, tenant_id: int, user_id: str) -> int:
    of_user = _DELETE.where(_g.user_id == user_id).returning(_g.id)
    return len(connection.run(of_user, tenant=tenant_id))
