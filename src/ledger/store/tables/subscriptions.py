"""How far each subscription has come. Moving on adds nothing to the log, so it is noted here."""

from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, optional, required
from ledger.store.db.sql import INTEGER, TENANT, TEXT

subscriptions = sa.Table(
    "subscriptions",
    metadata,
    key("tenant_id"),
    key("name", TEXT),
    required("position"),
    optional("types", TEXT),
    optional("user_hash", TEXT),
    required("began_at"),
    required("updated_at"),
    optional("error", TEXT),
)


class Stored(NamedTuple):
    """A subscription that has handled every event up to `position`.

    `types` and `user_hash` are its filter. The user is a keyed hash, so no name is kept here.
    `began_at` is when it was made, or last started again from the beginning.
    """

    name: str
    position: int
    types: str | None
    user_hash: str | None
    began_at: int
    updated_at: int
    error: str | None = None


_s = subscriptions.c
_NAMED = (_s.tenant_id == TENANT, _s.name == sa.bindparam("named"))
_TO = sa.bindparam("to", type_=INTEGER)
_EVERY = sa.select(subscriptions).order_by(_s.tenant_id, _s.name)
_OF_TENANT = _EVERY.where(_s.tenant_id == TENANT)
_FIND = _EVERY.where(*_NAMED)
_ADVANCE = (
    sa.update(subscriptions)
    .where(*_NAMED, sa.or_(_s.position == sa.bindparam("after"), _s.position == _TO))
    .values(position=_TO, updated_at=sa.bindparam("now"), error=sa.bindparam("failure"))
    .returning(_s.name)
)
_REMOVE = sa.delete(subscriptions).where(*_NAMED).returning(_s.name)


def put(connection: Connection, tenant_id: int, subscription: Stored) -> None:
    connection.upsert(subscriptions, [(tenant_id, *subscription)])


def advance(
    connection: Connection,
    tenant_id: int,
    name: str,
    after: int,
    position: int,
    now: int,
    error: str | None = None,
) -> bool:
    """Move it from `after`. False if it has been removed, or someone else has moved it."""
    change = {"after": after, "to": position, "now": now, "failure": error}
    return bool(connection.run(_ADVANCE, tenant=tenant_id, named=name, **change))


def find(connection: Connection, tenant_id: int, name: str) -> Stored | None:
    rows = connection.run(_FIND, tenant=tenant_id, named=name)
    return Stored._make(rows[0][1:]) if rows else None


def of_tenant(connection: Connection, tenant_id: int) -> list[Stored]:
    return [Stored._make(row[1:]) for row in connection.run(_OF_TENANT, tenant=tenant_id)]


def every(connection: Connection) -> list[tuple[int, Stored]]:
    return [(row[0], Stored._make(row[1:])) for row in connection.run(_EVERY)]


def remove(connection: Connection, tenant_id: int, name: str) -> bool:
    return bool(connection.run(_REMOVE, tenant=tenant_id, named=name))
