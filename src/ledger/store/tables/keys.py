"""API keys. Only the hash of a key's secret is kept."""

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import api_keys
from ledger.store.db.sql import TENANT, Row
from ledger.store.log import tenants
from ledger.wire.keys import Key
from ledger.wire.time import Time, micros_of

_k = api_keys.c
_OF_TENANT = _k.tenant_id == TENANT
_SELECT = sa.select(
    _k.secret_hash,
    _k.id,
    _k.role,
    _k.user_id,
    _k.agent_id,
    _k.created_at,
    _k.expires_at,
    _k.revoked_at,
).where(_OF_TENANT)
_ONE = _SELECT.where(_k.id == sa.bindparam("key_id"))


def add(connection: Connection, tenant_id: int, key: Key, secret_hash: bytes) -> None:
    times = (key.created_at.micros, micros_of(key.expires_at), None)
    row = (tenant_id, key.id, secret_hash, key.role, key.user_id, key.agent_id, *times)
    connection.insert(api_keys, [row])


def find(connection: Connection, tenant_id: int, key_id: str) -> tuple[Key, bytes] | None:
    rows = connection.run(_ONE, tenant=tenant_id, key_id=key_id)
    return (_key(rows[0]), rows[0][0]) if rows else None


def newest(connection: Connection, tenant_id: int, before: int, limit: int) -> list[Key]:
    statement = _SELECT.where(_k.created_at < before).order_by(_k.created_at.desc()).limit(limit)
    return [_key(row) for row in connection.run(statement, tenant=tenant_id)]


def any_exists(connection: Connection, apart_from_tenant_id: int) -> bool:
    elsewhere = sa.select(_k.id).where(_k.tenant_id != TENANT).limit(1)
    return bool(connection.run(elsewhere, tenant=apart_from_tenant_id))


def any_bound_to(connection: Connection, tenant_id: int, user_id: str) -> bool:
    return bool(connection.run(_SELECT.where(_k.user_id == user_id).limit(1), tenant=tenant_id))


def revoke(connection: Connection, tenant_id: int, key_id: str, now: Time) -> None:
    statement = sa.update(api_keys).where(_OF_TENANT, _k.id == key_id, _k.revoked_at.is_(None))
    connection.run(statement.values(revoked_at=now.micros), tenant=tenant_id)
    tenants.raise_access_epoch(connection, tenant_id)


def forget_user(connection: Connection, tenant_id: int, user_id: str) -> int:
    statement = sa.delete(api_keys).where(_OF_TENANT, _k.user_id == user_id).returning(_k.id)
    deleted = connection.run(statement, tenant=tenant_id)
    tenants.raise_access_epoch(connection, tenant_id)
    return len(deleted)


def _key(row: Row) -> Key:
    created_at, expires_at, revoked_at = (
        None if t is None else Time.from_micros(t) for t in row[5:]
    )
    assert created_at is not None
    return Key(row[1], row[2], row[3], row[4], created_at, expires_at, revoked_at)
