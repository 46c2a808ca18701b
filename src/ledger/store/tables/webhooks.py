"""Webhooks. They are outside the log, so no export has their URLs or secrets.

Each has a subscription, which holds its types, its position and its last error.
"""

from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, optional, required, tenants
from ledger.store.db.sql import BYTES, INTEGER, TENANT, TEXT, Row
from ledger.store.tables import subscriptions
from ledger.wire.subscriptions import WEBHOOK_PREFIX

webhooks = sa.Table(
    "webhooks",
    metadata,
    key("tenant_id"),
    key("subscription", TEXT),
    required("url", TEXT),
    required("secret", BYTES),
    required("reflex_target", sa.Double()),
    required("created_at"),
    required("failures"),
    optional("due_at"),
)


class Stored(NamedTuple):
    """A webhook. It may be called from `due_at` on, and without one, never again."""

    subscription: str
    url: str
    secret: bytes
    reflex_target: float
    created_at: int
    failures: int
    due_at: int | None

    @property
    def id(self) -> str:
        return self.subscription.removeprefix(WEBHOOK_PREFIX)


class Due(NamedTuple):
    tenant: str
    subscription: str


_w, _s = webhooks.c, subscriptions.subscriptions.c
_NAMED = (_w.tenant_id == TENANT, _w.subscription == sa.bindparam("named"))
_JOINED = webhooks.join(
    subscriptions.subscriptions, sa.and_(_s.tenant_id == _w.tenant_id, _s.name == _w.subscription)
)
_SELECT = sa.select(
    *(_w[name] for name in Stored._fields), *(_s[name] for name in subscriptions.Stored._fields)
).select_from(_JOINED)
_FIND = _SELECT.where(*_NAMED)
_OF_TENANT = _SELECT.where(_w.tenant_id == TENANT).order_by(_w.created_at.desc())
_DUE = (
    sa.select(tenants.c.name, _w.subscription)
    .select_from(_JOINED.join(tenants, tenants.c.tenant_id == _w.tenant_id))
    .where(_w.due_at <= sa.bindparam("now", type_=INTEGER), _s.position < tenants.c.position)
    .order_by(_s.updated_at)
)
_SCHEDULE = (
    sa.update(webhooks)
    .where(*_NAMED)
    .values(failures=sa.bindparam("failed"), due_at=sa.bindparam("due", type_=INTEGER))
)
_REMOVE = sa.delete(webhooks).where(*_NAMED)

Subscribed = tuple[Stored, subscriptions.Stored]


def add(connection: Connection, tenant_id: int, webhook: Stored) -> None:
    connection.insert(webhooks, [(tenant_id, *webhook)])


def find(connection: Connection, tenant_id: int, subscription: str) -> Subscribed | None:
    rows = connection.run(_FIND, tenant=tenant_id, named=subscription)
    return _subscribed(rows[0]) if rows else None


def of_tenant(connection: Connection, tenant_id: int) -> list[Subscribed]:
    """Newest first."""
    return [_subscribed(row) for row in connection.run(_OF_TENANT, tenant=tenant_id)]


def due(connection: Connection, now: int) -> list[Due]:
    """Those of all tenants that are behind and may be called. The longest waiting come first."""
    return [Due._make(row) for row in connection.run(_DUE, now=now)]


def schedule(
    connection: Connection, tenant_id: int, subscription: str, failures: int, due_at: int | None
) -> None:
    connection.run(_SCHEDULE, tenant=tenant_id, named=subscription, failed=failures, due=due_at)


def remove(connection: Connection, tenant_id: int, subscription: str) -> None:
    # In the order in which a delivery updates them, so that the two cannot deadlock.
    subscriptions.remove(connection, tenant_id, subscription)
    connection.run(_REMOVE, tenant=tenant_id, named=subscription)


def _subscribed(row: Row) -> Subscribed:
    own = len(Stored._fields)
    return Stored._make(row[:own]), subscriptions.Stored._make(row[own:])
