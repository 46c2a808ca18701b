"""Rebuild read models while reads and writes go on, check them, and say how they stand."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.throttle import rest_after
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.process import faults
from ledger.store.log import log, tenants
from ledger.store.log.tenants import Head
from ledger.store.models import builds, scratch
from ledger.store.models.builds import Build
from ledger.store.models.projection import Catalog, Projection
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.errors import NotFoundError, ServerError, UnavailableError
from ledger.wire.log import LedgerStatus, ProjectionStatus

_STEP_EVENTS = 2000
_BUSY_STEP_EVENTS = 100
_BUSY_SHARE_OF_TIME = 0.5
_QUIET_AFTER_SECONDS = 0.5


class Progress(NamedTuple):
    position: int
    head: int


class Mismatch(NamedTuple):
    projection: str
    table: str
    key: dict[str, object]
    fault: str


@reads()
def status(view: View) -> LedgerStatus:
    """Read the head's position, and how far each read model has come."""
    known = builds.of_tenant(view.connection, view.head.tenant_id)
    states = {
        name: _status(view.head, one, known) for name, one in view.catalog.projections.items()
    }
    return LedgerStatus(view.head.name, view.position, states)


@serves(endpoints.REBUILD)
@writes("rebuilds.request", role="admin", whole_tenant=True, alone=True)
def request(write: Write, name: str) -> ProjectionStatus:
    """Rebuild a read model from the log, in the background."""
    connection, head = write.appender.connection, write.appender.head
    projection = named(write.appender.catalog, name)
    builds.begin(connection, head, projection)
    return _status(head, projection, builds.of_tenant(connection, head.tenant_id))


def named(catalog: Catalog, name: str) -> Projection:
    if name not in catalog.projections:
        known = ", ".join(catalog.projections)
        raise NotFoundError(f"there is no read model named {name}; there are {known}")
    return catalog.projections[name]


def rebuild(ledger: Ledger, caller: Caller, name: str) -> Iterator[Progress]:
    """Rebuild here and now, taking up where an interrupted rebuild stopped."""
    ledger.run(caller, request, name)
    for state in ("rebuilding", "retired"):
        with ledger.database.read() as connection:
            known = builds.of_tenant(connection, caller.credential.tenant_id)
        for build in known:
            if (build.name, build.state) == (name, state):
                yield from work_on(ledger, build)


def begin_upgrades(ledger: Ledger) -> None:
    """Start a rebuild wherever an older version of a projector built what is served."""
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    for head in heads:
        for projection in ledger.catalog.projections.values():
            if head.live(projection.name).version < projection.version:
                with ledger.database.write() as connection:
                    [locked] = tenants.lock(connection, [head.tenant_id])
                    if locked.live(projection.name).version < projection.version:
                        builds.begin(connection, locked, projection)


def waiting(ledger: Ledger) -> list[Build]:
    """Rebuilds to go on with, and old generations to clear. A failed one must be asked again."""
    with ledger.database.read() as connection:
        known = builds.every(connection)
    versions = {name: one.version for name, one in ledger.catalog.projections.items()}
    return [
        build
        for build in known
        if build.error is None and build.name in versions
        if build.state == "retired"
        or (build.state == "rebuilding" and build.version == versions[build.name])
    ]


def work_on(ledger: Ledger, build: Build) -> Iterator[Progress]:
    """Take a build to its end, one transaction a step. Several processes may do so at once.

    While the tenant is being written to, steps are short and as much time is left between them.
    A step always takes more than was written meanwhile, so that it ends. Requests from before it
    began do not count, since one of them asked for it.
    """
    began = time.monotonic()
    last_head, last_write, size = None, -_QUIET_AFTER_SECONDS, _BUSY_STEP_EVENTS
    current: Build | None = build
    while current is not None:
        started = time.monotonic()
        current, head = _step(ledger, current, size)
        yield Progress(current.position if current and build.state != "retired" else head, head)
        written = 0 if last_head is None else head - last_head
        last_head, ended = head, time.monotonic()
        last_write = ended if written else last_write
        is_asked = ledger.seconds_since_request() < min(ended - began, _QUIET_AFTER_SECONDS)
        if is_asked or ended - last_write < _QUIET_AFTER_SECONDS:
            size = min(_BUSY_STEP_EVENTS + 2 * written, 5 * _STEP_EVENTS)
            rest_after(started, lambda: _BUSY_SHARE_OF_TIME)
        else:
            size = _STEP_EVENTS
            if not ledger.database.side_lanes:
                time.sleep(0.002)  # All share one lock: let another process have a turn.


def catch_up(ledger: Ledger, tenant_id: int, projection: Projection) -> int:
    """Bring a read model that follows behind up to today's head, and give that position."""
    with ledger.database.read() as connection:
        goal = tenants.read(connection, tenant_id).position
    while follow_once(ledger, tenant_id, projection, goal):
        pass
    return goal


def follow_once(
    ledger: Ledger, tenant_id: int, projection: Projection, goal: int | None = None
) -> bool:
    """Take one step towards the goal, by default the head. False if it was already there."""
    with ledger.database.read() as connection:
        head = tenants.read(connection, tenant_id)
        build = builds.follower(head, projection, builds.of_tenant(connection, tenant_id))
    if (build.position if build else 0) >= (head.position if goal is None else goal):
        return False
    if build is None:
        with ledger.database.write() as connection:
            [head] = tenants.lock(connection, [tenant_id])
            build = builds.begin_following(connection, head, projection)
    _step(ledger, build, _STEP_EVENTS // 4)
    return True


def check(ledger: Ledger, caller: Caller, names: Sequence[str]) -> Generator[Mismatch, None, None]:
    """Compare what is served with a fresh fold of the log, in one snapshot. It changes nothing."""
    catalog = ledger.catalog
    projections = [named(catalog, name) for name in names]
    with ledger.view(caller) as view:
        head, known = view.head, builds.of_tenant(view.connection, view.head.tenant_id)
        reached = {one: _status(head, one, known).position for one in projections}
        for position in sorted(set(reached.values())):
            group = [one for one in projections if reached[one] == position]
            stored = log.stream(view.connection, head.tenant_id, 0, position)
            with scratch.folded(catalog, group, head.name, stored) as (connection, fresh):
                for one in group:
                    rebuilt = catalog.target(connection, fresh, one)
                    for found in scratch.differences(one, view.target(one), rebuilt):
                        yield Mismatch(one.name, *found)


def _step(ledger: Ledger, build: Build, size: int) -> tuple[Build | None, int]:
    """Gives what is left to do, and the head. A failure is kept with the build, never skipped."""
    try:
        return _advance(ledger, build, size)
    except UnavailableError:
        raise
    except Exception as error:
        faults.report(error, projection=build.name)
        cause = faults.describe(error)
        with ledger.database.write() as connection:
            if (failed := builds.lock(connection, build)) is not None:
                builds.put(connection, failed._replace(error=cause))
        raise ServerError(
            f"{build.name} stopped after position {build.position}: {cause}"
        ) from error


def _advance(ledger: Ledger, build: Build, size: int) -> tuple[Build | None, int]:
    projection = ledger.catalog.projections[build.name]
    with ledger.database.write(durable=False) as connection:
        head = tenants.read(connection, build.tenant_id)
        finishing = build.state == "rebuilding" and head.position - build.position <= size
        if finishing:
            [head] = tenants.lock(connection, [build.tenant_id])
        held = builds.lock(connection, build)
        if held is None:
            return None, head.position
        if held.state == "retired":
            return builds.sweep(connection, projection, held, size), head.position
        held = builds.advance(connection, ledger.catalog, held, head.position, size)
        # More than a step may have been written while it waited for the head.
        if not finishing or held.position < head.position:
            return held, head.position
        builds.switch(connection, head, projection, held)
        return None, head.position


def _status(head: Head, projection: Projection, known: Sequence[Build]) -> ProjectionStatus:
    own = [b for b in known if b.name == projection.name and b.state != "retired"]
    follower = builds.follower(head, projection, own)
    position = head.position if projection.inline else follower.position if follower else 0
    rebuilt = next((build.position for build in own if build.state == "rebuilding"), None)
    if error := next((build.error for build in own if build.error), None):
        return ProjectionStatus(position, "failed", rebuilt, error)
    if rebuilt is not None:
        return ProjectionStatus(position, "rebuilding", rebuilt)
    return ProjectionStatus(position, "live" if position == head.position else "catching_up")


def work_on_waiting(ledger: Ledger) -> Iterator[object]:
    """The job. A rebuild that fails is reported and shows in status, and the others go on."""
    for build in waiting(ledger):
        with suppress(ServerError):
            yield from work_on(ledger, build)
