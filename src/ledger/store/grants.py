"""OAuth grants. Only the hashes of their tokens are kept."""

from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.database import Connection
from ledger.store.schema import key, metadata, optional, required
from ledger.store.sql import BYTES, TENANT, TEXT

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
    """A voucher buys tokens once, until `expires_at`: first the code, then each refresh token.

    `request` is what the client asked for. It is there until the code is spent.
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
_ONE = sa.select(oauth_grants).where(_g.tenant_id == TENANT, _g.id == sa.bindparam("grant_id"))
_DELETE = sa.delete(oauth_grants).where(_g.tenant_id == TENANT)


def find(connection: Connection, tenant_id: int, grant_id: str) -> Grant | None:
    rows = connection.run(_ONE, tenant=tenant_id, grant_id=grant_id)
    return Grant._make(rows[0]) if rows else None


def save(connection: Connection, grant: Grant) -> None:
    connection.upsert(oauth_grants, [grant])


def delete(connection: Connection, grant: Grant) -> None:
    connection.run(_DELETE.where(_g.id == grant.id), tenant=grant.tenant_id)


def expire(connection: Connection, tenant_id: int, now: int) -> None:
    connection.run(_DELETE.where(_g.expires_at <= now), tenant=tenant_id)


def forget_user(connection: Connection, tenant_id: int, user_id: str) -> int:
    of_user = _DELETE.where(_g.user_id == user_id).returning(_g.id)
    return len(connection.run(of_user, tenant=tenant_id))
