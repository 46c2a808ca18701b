"""Generations of read models that are filled or cleared apart from the writes.

A step locks its build's row, and erasure locks them all, so nothing erased comes back. Whoever
needs the head's lock too takes that first.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import builds
from ledger.store.db.sql import GENERATION, TENANT, Condition, Row
from ledger.store.log import log, tenants
from ledger.store.log.tenants import Head, Live
from ledger.store.models.projection import Catalog, Projection, Target, in_target
from ledger.store.models.records import RecordTable

_SKIPPED_PER_EVENT = 25
"""Passing over this many events of other types costs less than projecting one."""
_SWEPT_PER_EVENT = 10
"""So does deleting this many rows."""


class Build(NamedTuple):
    """One generation of a read model, with the position that it has reached.

    `following` is served, but behind the log. `retired` counts `position` down to zero.
    """

    tenant_id: int
    name: str
    generation: int
    version: int
    position: int
    state: Literal["rebuilding", "following", "retired"]
    error: str | None = None


_b = builds.c
_OF_TENANT = sa.select(builds).where(_b.tenant_id == TENANT).order_by(_b.name, _b.generation)
_THIS = sa.and_(
    _b.tenant_id == TENANT, _b.name == sa.bindparam("model"), _b.generation == GENERATION
)
_LOCK = sa.select(builds).where(_THIS).with_for_update()
_DELETE = sa.delete(builds).where(_THIS)
_EVERY = sa.select(builds)


def every(connection: Connection) -> list[Build]:
    return list(map(Build._make, connection.run(_EVERY)))


def of_tenant(connection: Connection, tenant_id: int, *, locked: bool = False) -> list[Build]:
    statement = _OF_TENANT.with_for_update() if locked else _OF_TENANT
    return list(map(Build._make, connection.run(statement, tenant=tenant_id)))


def lock(connection: Connection, build: Build) -> Build | None:
    """The build as it is now, unless someone else has moved it on to another state."""
    rows = _target(connection, build).run(_LOCK, model=build.name)
    found = Build._make(rows[0]) if rows else None
    return found if found is not None and found.state == build.state else None


def put(connection: Connection, build: Build) -> Build:
    connection.upsert(builds, [build])
    return build


def begin(connection: Connection, head: Head, projection: Projection) -> Build:
    """Start a rebuild, or take up the one under way. The caller holds the head."""
    own = [
        b for b in of_tenant(connection, head.tenant_id, locked=True) if b.name == projection.name
    ]
    for build in own:
        if build.state == "rebuilding" and build.version == projection.version:
            return put(connection, build._replace(error=None))
        if build.state == "rebuilding":
            put(connection, build._replace(state="retired", error=None))
    generation = 1 + max(head.live(projection.name).generation, *(b.generation for b in own), 0)
    new = Build(head.tenant_id, projection.name, generation, projection.version, 0, "rebuilding")
    return put(connection, new)


def follower(head: Head, projection: Projection, known: Sequence[Build]) -> Build | None:
    """The build that a read model which follows behind is served from, once it has begun."""
    place = (head.tenant_id, projection.name, head.live(projection.name).generation)
    return next((build for build in known if build[:3] == place), None)


def begin_following(connection: Connection, head: Head, projection: Projection) -> Build:
    """The caller holds the head."""
    live = head.live(projection.name)
    new = Build(head.tenant_id, projection.name, *live, 0, "following")
    return follower(head, projection, of_tenant(connection, head.tenant_id)) or put(connection, new)


def advance(connection: Connection, catalog: Catalog, build: Build, head: int, size: int) -> Build:
    """Project up to `size` more events, and all that are left if no more than that many are.

    The caller holds the build.
    """
    if head <= build.position:
        return build
    projection, upto = catalog.projections[build.name], min(head, build.position + size)
    stored: Sequence[Row]
    if projection.types is None:
        stored = log.between(connection, build.tenant_id, build.position, upto)
    else:
        if projection.types:
            upto = min(head, build.position + _SKIPPED_PER_EVENT * size)
        stored = log.to_project(
            connection, build.tenant_id, build.position, upto, projection.types, size + 1
        )
        if len(stored) > size:
            upto, stored = stored[-1][0] - 1, stored[:-1]
    entries = catalog.entries(stored)
    catalog.fold(projection, _target(connection, build), build.position, upto, entries)
    return put(connection, build._replace(position=upto, error=None))


def switch(connection: Connection, head: Head, projection: Projection, build: Build) -> Build:
    """Serve a build that has reached the head, and give the one that it replaces."""
    old = head.live(build.name)
    tenants.point(connection, head, build.name, Live(build.generation, build.version))
    if projection.inline:
        _target(connection, build).run(_DELETE, model=build.name)
    else:
        put(connection, build._replace(state="following"))
    return put(connection, Build(head.tenant_id, build.name, *old, head.position, "retired"))


def sweep(connection: Connection, projection: Projection, build: Build, size: int) -> Build | None:
    """Delete some rows of a retired generation, or the build when none is left.

    It takes no longer than projecting `size` events.
    """
    target, rows = _target(connection, build), _SWEPT_PER_EVENT * size
    floor = max((_sweep_floor(target, one, build, rows) for one in projection.records), default=0)
    for table in projection.records:
        target.run(sa.delete(table.table).where(*_left(table, build), table.c.record > floor))
    if floor:
        return put(connection, build._replace(position=floor))
    for plain in projection.plain_tables:
        # A range of keys, since without statistics PostgreSQL joins a list of them row by row.
        key = list(plain.primary_key)[2:]
        in_order = sa.select(*key).where(in_target(plain)).order_by(*key)
        beyond = target.run(in_order.offset(rows).limit(1))
        delete = sa.delete(plain).where(in_target(plain))
        if beyond:
            target.run(delete.where(sa.tuple_(*key) < beyond[0]))
            return put(connection, build._replace(position=0))
        target.run(delete)
    target.run(_DELETE, model=build.name)
    return None


def _sweep_floor(target: Target, table: RecordTable[Any], build: Build, rows: int) -> int:
    newest = sa.select(table.c.record).where(*_left(table, build)).order_by(table.c.record.desc())
    found = target.run(newest.offset(rows).limit(1))
    return max(found[0][0] - 1, 0) if found else 0


def _left(table: RecordTable[Any], build: Build) -> list[Condition]:
    """The upper bound keeps PostgreSQL from walking through the rows already deleted."""
    return [*table.within("record"), table.c.record <= build.position]


def _target(connection: Connection, build: Build) -> Target:
    return Target(connection, build.tenant_id, build.generation)
