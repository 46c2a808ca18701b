"""Group reads: those that wait together share one snapshot, and one read of each head."""

import asyncio
import time
from collections.abc import Callable
from threading import Condition, Thread
from typing import Any, NamedTuple, TypeVar

from ledger.store import tenants
from ledger.store.database import Connection, Database
from ledger.store.settling import Settler
from ledger.store.tenants import Head
from ledger.store.turns import Turns
from ledger.wire.errors import LedgerError, UnavailableError

T = TypeVar("T")

_PATIENCE_SECONDS = 0.004


class _Waiting(NamedTuple):
    ticket: int
    tenant_id: int
    read: Callable[[Connection, Head], Any]
    future: "asyncio.Future[Any]"


class Readers:
    """Threads that take turns at the GIL do less than one alone.

    So one serves the queue, and another joins only when those at work are mostly waiting for the
    database, or are held up by a slow read.
    """

    def __init__(self, database: Database, threads: int, queue_size: int) -> None:
        self._database = database
        self._queue: Turns[_Waiting] = Turns(queue_size, "reads")
        self._tickets = 0
        self._working = 0
        self._watching = False
        self._closed = False
        self._changed = Condition()
        self._settler = Settler()
        self.last_read = 0.0
        self._threads = [
            Thread(target=self._work, name="ledger-reader", daemon=True) for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def read(self, tenant_id: int, read: Callable[[Connection, Head], T]) -> "asyncio.Future[T]":
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        with self._changed:
            if self._closed:
                raise UnavailableError("the ledger is shutting down")
            self._tickets += 1
            self._queue.put(tenant_id, _Waiting(self._tickets, tenant_id, read, future))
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

    def _wait_for_turn(self) -> bool:
        with self._changed:
            while not (self._queue.length and (not self._working or self._closed)):
                if self._closed:
                    return False
                if not self._queue.length or self._watching:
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
        idle = time.process_time() - busy < (time.monotonic() - started) / 3
        return self._queue.length > 0 and (idle or self.last_read < started - _PATIENCE_SECONDS)

    def _serve(self) -> None:
        """Only reads that came before the snapshot use it, so each sees all earlier writes."""
        last_ticket = self._tickets
        waiting = self._take(last_ticket)
        if waiting is None:
            return
        heads: dict[int, Head] = {}
        try:
            with self._database.read() as connection:
                while waiting is not None:
                    _ticket, tenant_id, read, future = waiting
                    try:
                        if tenant_id not in heads:
                            heads[tenant_id] = tenants.read(connection, tenant_id)
                        self._settler.settle([(future, read(connection, heads[tenant_id]), None)])
                    except LedgerError as error:
                        self._settler.settle([(future, None, error)])
                    waiting = self._take(last_ticket) if self._database.spans_tenants else None
        except Exception as error:
            if waiting is not None:
                self._settler.settle([(waiting.future, None, error)])

    def _take(self, last_ticket: int) -> _Waiting | None:
        with self._changed:
            self.last_read = time.monotonic()
            first = self._queue.first()
            if first is None or first.ticket > last_ticket:
                return None
            return self._queue.take(first.tenant_id)
