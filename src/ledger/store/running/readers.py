"""Group reads: those that wait together share one snapshot, and one read of each head."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from threading import Condition, Thread
from typing import Any, NamedTuple, TypeVar

from ledger.store.db.database import Connection, Database
from ledger.store.log import tenants
from ledger.store.log.tenants import Head
from ledger.store.running.fair_queue import FairQueue
from ledger.store.running.futures import FutureResolver, Result
from ledger.store.running.read_batches import run_together
from ledger.wire.errors import UnavailableError

T = TypeVar("T")

_PATIENCE_SECONDS = 0.01
_HEAVY_SECONDS = 0.002
_HAND_OVER_SECONDS = 1


class _Waiting(NamedTuple):
    ticket: int
    tenant_id: int
    read: Callable[[Head, Connection], Any]
    future: "asyncio.Future[Any]"
    is_brief: bool


class Readers:
    """Threads that take turns at the GIL do less than one alone.

    So one serves the queue, and another joins only when those at work are mostly waiting for the
    database, or are held up by a slow read. For the same reason, a group is answered when all of
    it is done, or as soon as it is held up or has run for long, so that its replies do not pile up.
    """

    def __init__(self, database: Database, threads: int, queue_size: int) -> None:
        self._database = database
        self._queue: FairQueue[_Waiting] = FairQueue(queue_size, "reads")
        self._tickets = 0
        self._working = 0
        self._watching = False
        self._closed = False
        self._changed = Condition()
        self._resolver = FutureResolver()
        self._done: deque[Result] = deque()
        self.last_read = 0.0
        self._threads = [
            Thread(target=self._work, name="ledger-reader", daemon=True) for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def read(
        self, tenant_id: int, read: Callable[[Head, Connection], T], *, brief: bool
    ) -> "asyncio.Future[T]":
        """Brief reads are sent to the database together, so each may be run more than once."""
        brief = brief and self._database.has_round_trips and self._database.spans_tenants
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        with self._changed:
            if self._closed:
                raise UnavailableError("the ledger is shutting down")
            self._tickets += 1
            self._queue.put(tenant_id, _Waiting(self._tickets, tenant_id, read, future, brief))
            if not (self._working and self._watching):
                self._changed.notify()
        return future

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while self._wait_for_turn():
            try:
                self._serve()
            finally:
                with self._changed:
                    self._working -= 1
                    self._answer()

    def _wait_for_turn(self) -> bool:
        with self._changed:
            while not (self._queue.length and (not self._working or self._closed)):
                if self._closed:
                    return False
                if self._watching or not (self._queue.length or self._done):
                    self._changed.wait()
                elif self._help_is_needed():
                    break
            self._working += 1
            if self._queue.length > 1 and not self._watching:
                self._changed.notify()
            return True

    def _help_is_needed(self) -> bool:
        """Watch for a moment. The caller holds the condition."""
        started, busy = time.monotonic(), time.process_time()
        self._watching = True
        self._changed.wait(_PATIENCE_SECONDS)
        self._watching = False
        idle = time.process_time() - busy < (time.monotonic() - started) / 4
        if not idle and self.last_read > started:
            return False
        self._answer()
        return self._queue.length > 0

    def _serve(self) -> None:
        """Only reads that came before the snapshot use it, so each sees all earlier writes."""
        last_ticket = self._tickets
        taken = self._take(last_ticket)
        heads: dict[int, Head] = {}
        answered = time.monotonic()
        try:
            with self._database.read() as connection:
                while taken:
                    for tenant_id in {one.tenant_id for one in taken} - heads.keys():
                        heads[tenant_id] = tenants.read(connection, tenant_id)
                    reads = [partial(one.read, heads[one.tenant_id]) for one in taken]
                    started = time.thread_time()
                    for one, outcome in zip(taken, run_together(connection, reads), strict=True):
                        self._done.append((one.future, *outcome))
                    if time.thread_time() - started > _HEAVY_SECONDS * len(taken):
                        self._hand_over(taken[-1].future)
                    elif self.last_read - answered > _PATIENCE_SECONDS:
                        answered = self.last_read
                        with self._changed:
                            self._answer()
                    taken = self._take(last_ticket) if self._database.spans_tenants else []
        except Exception as error:
            self._done += [(one.future, None, error) for one in taken]

    def _hand_over(self, future: "asyncio.Future[Any]") -> None:
        """A heavy read may have a large reply. Make no more before the loop has taken it."""
        with self._changed:
            self._answer()
        deadline = time.monotonic() + _HAND_OVER_SECONDS
        while self._queue.length and not (future.done() or self._closed):
            if time.monotonic() > deadline:
                return
            time.sleep(0.001)

    def _answer(self) -> None:
        """The caller holds the condition."""
        self._resolver.resolve([self._done.popleft() for _ in range(len(self._done))])

    def _take(self, last_ticket: int) -> list[_Waiting]:
        """The next read or, if that is brief, the brief ones that follow it too."""
        taken: list[_Waiting] = []
        with self._changed:
            self.last_read = time.monotonic()
            while (first := self._queue.first()) is not None and first.ticket <= last_ticket:
                if taken and not (first.is_brief and taken[0].is_brief):
                    break
                taken.append(self._queue.take(first.tenant_id))
        return taken
