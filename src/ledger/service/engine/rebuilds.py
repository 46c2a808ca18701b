"""Rebuild read models while reads and writes go on, check them, and say how they stand."""

import time
from collections import defaultdict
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


class _StoppedError(ServerError):
    """A build's failure, which is kept with the build."""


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


def rebuild(ledger: Ledger, caller: Caller, *names: str) -> Iterator[Progress]:
    """Rebuild here and now, in one pass, taking up where an interrupted rebuild stopped."""
    for name in names:
        ledger.run(caller, request, name)
    failure = None
    for state in ("rebuilding", "retired"):
        with ledger.database.read() as connection:
            known = builds.of_tenant(connection, caller.credential.tenant_id)
        for group in passes([b for b in known if b.name in names and b.state == state]):
            try:
                yield from work_on(ledger, *group)
            except _StoppedError as error:
                failure = failure or error
    if failure is not None:
        raise failure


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


def passes(known: Sequence[Build]) -> list[list[Build]]:
    """A tenant's rebuilds go through its log together. Each old generation is cleared alone."""
    rebuilding: dict[int, list[Build]] = defaultdict(list)
    for build in known:
        if build.state == "rebuilding":
            rebuilding[build.tenant_id].append(build)
    return [*rebuilding.values(), *([build] for build in known if build.state == "retired")]


def work_on(ledger: Ledger, *group: Build) -> Iterator[Progress]:
    """Take one of the `passes` to its end, one transaction a step. Several processes may at once.

    While the tenant is being written to, steps are short and as much time is left between them.
    A step always takes more than was written meanwhile, so that it ends. Requests from before it
    began do not count, since one of them asked for it.

    If a read model fails, the others go on, and its error is raised at the end.
    """
    began = time.monotonic()
    last_head, last_write, size = None, -_QUIET_AFTER_SECONDS, _BUSY_STEP_EVENTS
    left, failures = list(group), list[ServerError]()
    while left:
        started = time.monotonic()
        left, head = _step_past_failures(ledger, left, size, failures)
        if failures and not left:
            break
        filling = (build.position for build in left if build.state != "retired")
        yield Progress(min(filling, default=head), head)
        written = 0 if last_head is None else head - last_head
        last_head, ended = head, time.monotonic()
        last_write = ended if written else last_write
        is_asked = ledger.seconds_since_request() < min(ended - began, _QUIET_AFTER_SECONDS)
        if is_asked or ended - last_write < _QUIET_AFTER_SECONDS:
            size = min(_BUSY_STEP_EVENTS + 2 * written, 5 * _STEP_EVENTS)
            rest_after(started, lambda: _BUSY_SHARE_OF_TIME)
        elif ledger.database.side_lanes:
            size = 3 * _STEP_EVENTS  # No write waits for a step, unless it is the last.
        else:
            size = _STEP_EVENTS
            time.sleep(0.002)  # All share one lock: let another process have a turn.
    if failures:
        raise failures[0]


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


def _step_past_failures(
    ledger: Ledger, group: list[Build], size: int, failures: list[ServerError]
) -> tuple[list[Build], int]:
    """After a failure, each takes the step alone, which shows whose fault it was."""
    if len(group) > 1:
        try:
            return _advance(ledger, group, size)
        except UnavailableError:
            raise
        except Exception:
            pass
    left, head = [], 0
    for build in group:
        try:
            going_on, head = _step(ledger, build, size)
            left += going_on
        except _StoppedError as error:
            failures.append(error)
    return left, head


def _step(ledger: Ledger, build: Build, size: int) -> tuple[list[Build], int]:
    """A failure is kept with the build, never skipped."""
    try:
        return _advance(ledger, [build], size)
    except UnavailableError:
        raise
    except Exception as error:
        faults.report(error, projection=build.name)
        cause = faults.describe(error)
        with ledger.database.write() as connection:
            for failed in builds.lock(connection, [build]):
                builds.put(connection, failed._replace(error=cause))
        raise _StoppedError(
            f"{build.name} stopped after position {build.position}: {cause}"
        ) from error


def _advance(ledger: Ledger, group: list[Build], size: int) -> tuple[list[Build], int]:
    """Gives what is left to do, and the head."""
    catalog, last = ledger.catalog, min(group, key=lambda build: build.position)
    with ledger.database.write(durable=False) as connection:
        head = tenants.read(connection, last.tenant_id)
        finishing = last.state == "rebuilding" and head.position - last.position <= size
        if finishing:
            [head] = tenants.lock(connection, [last.tenant_id])
        held = builds.lock(connection, group)
        if not held:
            return [], head.position
        if last.state == "retired":
            left = builds.sweep(connection, catalog.projections[last.name], held[0], size)
            return [left] if left else [], head.position
        held = builds.advance(connection, catalog, held, head.position, size)
        # More than a step may have been written while it waited for the head.
        if not finishing or any(build.position < head.position for build in held):
            return held, head.position
        builds.switch(connection, catalog, head, held)
        return [], head.position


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
    for group in passes(waiting(ledger)):
        with suppress(ServerError):
            yield from work_on(ledger, *group)
