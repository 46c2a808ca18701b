"""Generations of read models that are filled or cleared apart from the writes.

A step locks its builds' rows, and erasure locks them all, so nothing erased comes back. Whoever
needs the head's lock too takes that first.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import builds
from ledger.store.db.sql import GENERATION, TENANT, Condition, Row, one_of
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
_THESE = sa.and_(one_of(_b.name, "models"), _b.state == sa.bindparam("wanted"))
_LOCK = _OF_TENANT.where(_THESE).with_for_update()
_MOVE = (
    sa.update(builds)
    .where(_b.tenant_id == TENANT, _THESE)
    .values(position=sa.bindparam("upto"), error=sa.null())
)
_DELETE = sa.delete(builds).where(_THIS)
_EVERY = sa.select(builds)


def every(connection: Connection) -> list[Build]:
    return list(map(Build._make, connection.run(_EVERY)))


def of_tenant(connection: Connection, tenant_id: int, *, locked: bool = False) -> list[Build]:
    statement = _OF_TENANT.with_for_update() if locked else _OF_TENANT
    return list(map(Build._make, connection.run(statement, tenant=tenant_id)))


def lock(connection: Connection, group: Sequence[Build]) -> list[Build]:
    """Builds of one tenant and state, as they are now, less those that have left that state."""
    names, places = [build.name for build in group], {build[:3] for build in group}
    rows = connection.run(_LOCK, tenant=group[0].tenant_id, models=names, wanted=group[0].state)
    return [Build._make(row) for row in rows if row[:3] in places]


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


def advance(
    connection: Connection, catalog: Catalog, group: Sequence[Build], head: int, size: int
) -> list[Build]:
    """Project up to `size` more events, and all that are left if no more than that many are.

    The events are read once for all the builds. Those that are furthest behind go first, until
    they have caught up with the next. The caller holds them.
    """
    tenant_id, after = group[0].tenant_id, min(build.position for build in group)
    if head <= after:
        return list(group)
    behind = [build for build in group if build.position == after]
    ahead = [build for build in group if build.position > after]
    projections = [catalog.projections[build.name] for build in behind]
    limit = min([head, *(build.position for build in ahead)])
    upto, stored = _next_events(connection, tenant_id, projections, after, limit, size)
    entries = catalog.entries(stored)
    present = {row[2] for row in stored}
    whole = stored if any(projection.types is None for projection in projections) else ()
    for build, projection in zip(behind, projections, strict=True):
        if not projection.types or not present.isdisjoint(projection.types):
            catalog.fold(projection, _target(connection, build), after, upto, entries, whole)
    names, state = [build.name for build in behind], behind[0].state
    connection.run(_MOVE, tenant=tenant_id, models=names, wanted=state, upto=upto)
    return sorted([*ahead, *(build._replace(position=upto, error=None) for build in behind)])


def _next_events(
    connection: Connection,
    tenant_id: int,
    projections: Sequence[Projection],
    after: int,
    limit: int,
    size: int,
) -> tuple[int, Sequence[Row]]:
    """The position that a step reaches, and the events on the way that these read models need."""
    reach = _SKIPPED_PER_EVENT if all(projection.types for projection in projections) else 1
    upto, types = min(limit, after + reach * size), set[str]()
    for projection in projections:
        if projection.types is None:
            return upto, log.all_to_project(connection, tenant_id, after, upto)
        types.update(projection.types)
    stored = log.to_project(connection, tenant_id, after, upto, sorted(types), size + 1)
    return (stored[-1][0] - 1, stored[:-1]) if len(stored) > size else (upto, stored)


def switch(connection: Connection, catalog: Catalog, head: Head, group: Sequence[Build]) -> None:
    """Serve builds that have reached the head, and retire those that they replace."""
    tenants.point(connection, head, {b.name: Live(b.generation, b.version) for b in group})
    for build in group:
        if catalog.projections[build.name].inline:
            _target(connection, build).run(_DELETE, model=build.name)
        else:
            put(connection, build._replace(state="following"))
        old = head.live(build.name)
        put(connection, Build(head.tenant_id, build.name, *old, head.position, "retired"))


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
