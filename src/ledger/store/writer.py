"""Group commit: commands that wait together are decided in order and share one transaction."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from threading import Condition, Thread
from typing import Any, NamedTuple, Protocol, TypeVar

from ledger.store import tail
from ledger.store.database import Database
from ledger.store.projection import Catalog
from ledger.store.settling import Settler
from ledger.store.tail import Tail
from ledger.wire.errors import LedgerError, UnavailableError

T_co = TypeVar("T_co", covariant=True)

_GROUP_WEIGHT = 2000


class Command(Protocol[T_co]):
    """It may be run again after a rollback, so it must change nothing outside the database."""

    tenant_id: int
    weight: int
    """About how many records it writes."""
    alone: bool
    """It needs a transaction of its own, as when it changes tables directly."""

    def prepare(self, tail: Tail) -> Iterator[None]:
        """Say what it will read. At each yield, what all commands want is loaded at once."""

    def run(self, tail: Tail) -> T_co: ...


class _Waiting(NamedTuple):
    command: Command[Any]
    future: "Future[Any] | asyncio.Future[Any]"


_Outcome = tuple[Any, Exception | None]


class Writer:
    """One thread per process. There is no timer: a lone command commits at once."""

    def __init__(self, database: Database, catalog: Catalog, queue_size: int) -> None:
        self._database = database
        self._catalog = catalog
        self._queue_size = queue_size
        self._queues: dict[int, deque[_Waiting]] = {}
        self._waiting = 0
        self._changed = Condition()
        self._closed = False
        self._settler = Settler()
        self.busy = False
        self.last_commit = 0.0
        self._thread = Thread(target=self._work, name="ledger-writer", daemon=True)
        self._thread.start()

    def commit(self, command: Command[T_co]) -> T_co:
        future: Future[T_co] = Future()
        self._enqueue(_Waiting(command, future))
        return future.result()

    def commit_async(self, command: Command[T_co]) -> "asyncio.Future[T_co]":
        """Cancelling the future does not take the command back."""
        future: asyncio.Future[T_co] = asyncio.get_running_loop().create_future()
        self._enqueue(_Waiting(command, future))
        return future

    def close(self) -> None:
        """Finish what was accepted, and accept no more."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _enqueue(self, waiting: _Waiting) -> None:
        with self._changed:
            if self._closed:
                raise UnavailableError("the ledger is shutting down")
            queue = self._queues.get(waiting.command.tenant_id, ())
            # A tenant's own commands count twice, so that it cannot take all the room.
            if self._waiting + len(queue) >= self._queue_size:
                raise UnavailableError("too many writes are waiting")
            self._queues.setdefault(waiting.command.tenant_id, deque()).append(waiting)
            self._waiting += 1
            if self._waiting == 1:
                self._changed.notify()

    def _work(self) -> None:
        while group := self._next_group():
            self.busy = True
            outcomes = self._commit_group([waiting.command for waiting in group])
            self.busy, self.last_commit = False, time.monotonic()
            self._settler.settle(
                (waiting.future, *outcome) for waiting, outcome in zip(group, outcomes, strict=True)
            )

    def _next_group(self) -> list[_Waiting]:
        """Take one command from each tenant in turn."""
        with self._changed:
            self._changed.wait_for(lambda: self._queues or self._closed)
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
            return group

    def _commit_group(self, commands: Sequence[Command[Any]]) -> list[_Outcome]:
        try:
            return self._transact(commands)
        except UnavailableError as error:
            return [(None, UnavailableError(error.cause)) for _ in commands]
        except Exception as error:
            if len(commands) == 1:
                return [(None, error)]
        # Everything was rolled back. One by one, only the culprit fails.
        return [self._commit_group([command])[0] for command in commands]

    def _transact(self, commands: Sequence[Command[Any]]) -> list[_Outcome]:
        with self._database.write() as connection:
            tenant_ids = list({command.tenant_id for command in commands})
            tails = tail.lock(connection, self._catalog, tenant_ids)
            tail_of = {one.head.tenant_id: one for one in tails}
            stages = [command.prepare(tail_of[command.tenant_id]) for command in commands]
            tail.load(connection, tails, stages)
            outcomes = [_run(command, tail_of[command.tenant_id]) for command in commands]
            tail.flush(connection, tails)
        return outcomes


def _run(command: Command[Any], end: Tail) -> _Outcome:
    position = end.position
    try:
        return command.run(end), None
    except LedgerError as error:
        if command.alone or not end.undo_after(position):
            raise
        return None, error
