"""Group commit: commands that wait together are decided in order and share one transaction."""

import asyncio
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from threading import Condition, Thread, get_ident, main_thread
from typing import Any, NamedTuple, Protocol, TypeVar

from ledger.store.db.database import Connection, Database, LockedError
from ledger.store.models.projection import Catalog
from ledger.store.running import appender
from ledger.store.running.appender import Appender
from ledger.store.running.futures import FutureResolver
from ledger.wire.errors import LedgerError, UnavailableError

T_co = TypeVar("T_co", covariant=True)

_GROUP_WEIGHT = 2000
_CROWD = 8
_SECONDS_PER_CALLER = 0.0002
_LONGEST_WAIT_SECONDS = 0.01
_SLOW_REFUSAL_SECONDS = 0.5
_HANDLED_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGALRM", "SIGUSR1", "SIGUSR2")
    if hasattr(signal, name)
]


class Committable(Protocol[T_co]):
    """A command, as the writer sees it.

    It may be run again after a rollback, so it must change nothing outside the database.
    """

    tenant_id: int
    weight: int
    """About how many records it writes."""
    alone: bool
    """It needs a transaction of its own, as when it changes tables directly."""

    def prepare(self, appender: Appender) -> Iterator[None]:
        """Say what it will read. At each yield, what all commands want is loaded at once."""

    def run(self, appender: Appender) -> T_co: ...


class _Waiting(NamedTuple):
    command: Committable[Any]
    future: "Future[Any] | asyncio.Future[Any]"


_Outcome = tuple[Any, Exception | None]
_Begin = Callable[[], AbstractContextManager[Connection]]


class Writer:
    """One thread at a time per process: the writer's or, if nobody else waits, the caller's own.

    A tenant whose head is locked for long, or whose command may be slow, is set aside: its group
    goes on in a side lane, and its later commands wait for that, while other tenants pass.
    """

    def __init__(self, database: Database, catalog: Catalog, queue_size: int) -> None:
        self._database = database
        self._catalog = catalog
        self._queue_size = queue_size
        self._queues: dict[int, deque[_Waiting]] = {}
        self._aside: dict[int, deque[_Waiting]] = {}
        self._lanes = ThreadPoolExecutor(database.side_lanes or 1, "ledger-lane")
        self._waiting = 0
        self._enough = 1
        self._changed = Condition()
        self._closed = False
        self._resolver = FutureResolver()
        self._committer: int | None = None
        self.last_commit = 0.0
        self._thread = Thread(target=self._work, name="ledger-writer", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._committer is not None or bool(self._aside)

    def commit(self, command: Committable[T_co]) -> T_co:
        if self._committer == get_ident():
            raise RuntimeError("a write cannot start within another, on the same thread")
        future: Future[T_co] = Future()
        waiting = _Waiting(command, future)
        try:
            if self._take_turn(command):
                self._commit_promptly([waiting])
            else:
                self._enqueue(waiting)
        finally:
            if self._committer == get_ident():
                self._end_turn()
        return future.result()

    def commit_async(self, command: Committable[T_co]) -> "asyncio.Future[T_co]":
        """Cancelling the future does not take the command back."""
        future: asyncio.Future[T_co] = asyncio.get_running_loop().create_future()
        self._enqueue(_Waiting(command, future))
        return future

    def close(self) -> None:
        """Finish what was accepted, and accept no more."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._committer != get_ident():
            self._thread.join()
        self._lanes.shutdown()

    def _take_turn(self, command: Committable[Any]) -> bool:
        """Commit on the caller's thread if possible, which saves waking another and being woken."""
        if command.alone or _may_run_a_handler():
            return False
        with self._changed:
            if self.busy or self._queues or self._closed:
                return False
            self._committer = get_ident()
            return True

    def _end_turn(self) -> None:
        with self._changed:
            self._committer = None
            if self._queues or self._closed:
                self._changed.notify()

    def _enqueue(self, waiting: _Waiting) -> None:
        with self._changed:
            if self._closed:
                raise UnavailableError("the ledger is shutting down")
            tenant_id = waiting.command.tenant_id
            queues = self._aside if tenant_id in self._aside else self._queues
            queue = queues.get(tenant_id) or deque()
            # A tenant's own commands count twice, so that it cannot take all the room.
            if self._waiting + len(queue) >= self._queue_size:
                raise UnavailableError("too many writes are waiting")
            self._waiting += 1
            if self._waiting == self._enough or (self._enough == 1 and not self._queues):
                self._changed.notify()
            queue.append(waiting)
            queues[tenant_id] = queue

    def _work(self) -> None:
        while group := self._next_group():
            if group[0].command.alone and self._database.side_lanes:
                self._set_aside(group)
            else:
                self._commit_promptly(group)
                self._wait_for_company(len(group))
            self._end_turn()

    def _wait_for_company(self, answered: int) -> None:
        """Callers who were just answered tend to write again. Under load, one larger commit for
        them and those who already wait costs less than two that take turns.
        """
        if answered >= _CROWD:
            with self._changed:
                self._enough = self._waiting + answered * 9 // 10
                self._changed.wait(min(answered * _SECONDS_PER_CALLER, _LONGEST_WAIT_SECONDS))
                self._enough = 1

    def _commit_promptly(self, group: list[_Waiting]) -> None:
        locked = self._commit(group, self._database.write_promptly)
        for part in locked.values():
            if len(locked) == 1:
                self._set_aside(part)
            else:
                self._commit_promptly(part)

    def _set_aside(self, group: list[_Waiting]) -> None:
        tenant_id = group[0].command.tenant_id

        def commit() -> None:
            try:
                self._commit(group, self._database.write)
            finally:
                with self._changed:
                    if queue := self._aside.pop(tenant_id):
                        self._queues[tenant_id] = queue
                    self._changed.notify()

        with self._changed:
            self._aside[tenant_id] = self._queues.pop(tenant_id, deque())
        try:
            self._lanes.submit(commit)
        except RuntimeError:  # The interpreter is ending, and starts no more threads.
            commit()

    def _commit(self, group: list[_Waiting], begin: _Begin) -> dict[int, list[_Waiting]]:
        """Answer the commands, except those that met a lock, which are given by tenant."""
        started = time.monotonic()
        outcomes = self._commit_group([waiting.command for waiting in group], begin)
        self.last_commit = time.monotonic()
        locked: dict[int, list[_Waiting]] = {}
        results = []
        for waiting, (value, error) in zip(group, outcomes, strict=True):
            if type(error) is LockedError:
                locked.setdefault(waiting.command.tenant_id, []).append(waiting)
            else:
                results.append((waiting.future, value, error))
        if type(error) is UnavailableError and self.last_commit - started > _SLOW_REFUSAL_SECONDS:
            # Else those behind would each wait as long again, one group after another.
            behind = self._take_all({waiting.command.tenant_id for waiting in group})
            results += [(one.future, None, UnavailableError(error.cause)) for one in behind]
        self._resolver.resolve(results)
        return locked

    def _take_all(self, tenant_ids: set[int]) -> list[_Waiting]:
        taken: list[_Waiting] = []
        with self._changed:
            for tenant_id in tenant_ids:
                queue = self._aside.get(tenant_id) or self._queues.pop(tenant_id, deque())
                taken += queue
                queue.clear()
            self._waiting -= len(taken)
        return taken

    def _next_group(self) -> list[_Waiting]:
        """Take one command from each tenant in turn."""
        with self._changed:
            self._changed.wait_for(
                lambda: (
                    self._committer is None and (self._queues or (self._closed and not self._aside))
                )
            )
            group: list[_Waiting] = []
            weight = 0
            while self._queues and weight < _GROUP_WEIGHT:
                tenant_id = next(iter(self._queues))
                if group and not self._database.spans_tenants:
                    tenant_id = group[0].command.tenant_id
                queue = self._queues.get(tenant_id)
                if not queue or (group and (queue[0].command.alone or group[0].command.alone)):
                    break
                group.append(queue.popleft())
                weight += group[-1].command.weight
                del self._queues[tenant_id]
                if queue:
                    self._queues[tenant_id] = queue
            self._waiting -= len(group)
            self._committer = get_ident() if group else None
            return group

    def _commit_group(self, commands: Sequence[Committable[Any]], begin: _Begin) -> list[_Outcome]:
        try:
            return self._transact(commands, begin)
        except UnavailableError as error:
            return [(None, type(error)(error.cause)) for _ in commands]
        except Exception as error:
            if len(commands) == 1:
                return [(None, error)]
        # Everything was rolled back. One by one, only the culprit fails.
        return [self._commit_group([command], begin)[0] for command in commands]

    def _transact(self, commands: Sequence[Committable[Any]], begin: _Begin) -> list[_Outcome]:
        with begin() as connection:
            tenant_ids = list({command.tenant_id for command in commands})
            appenders = appender.lock(connection, self._catalog, tenant_ids)
            tail_of = {one.head.tenant_id: one for one in appenders}
            stages = [command.prepare(tail_of[command.tenant_id]) for command in commands]
            appender.load(connection, appenders, stages)
            outcomes = [_run(command, tail_of[command.tenant_id]) for command in commands]
            appender.flush(connection, appenders)
        return outcomes


def _may_run_a_handler() -> bool:
    """A signal handler that wrote would wait for the very commit that it has interrupted."""
    if get_ident() != main_thread().ident:
        return False
    handlers = map(signal.getsignal, _HANDLED_SIGNALS)
    return any(callable(one) and one is not signal.default_int_handler for one in handlers)


def _run(command: Committable[Any], end: Appender) -> _Outcome:
    position = end.position
    try:
        return command.run(end), None
    except LedgerError as error:
        if command.alone or not end.undo_after(position):
            raise
        return None, error
