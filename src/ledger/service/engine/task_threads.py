"""Threads for a server's tasks. No tenant can take them all, or all the connections."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Condition
from typing import Any, TypeVar

from ledger import tracing
from ledger.store.running.fair_queue import FairQueue
from ledger.wire.errors import UnavailableError

T = TypeVar("T")


class Tasks:
    def __init__(self, pool_size: int, queue_size: int) -> None:
        self._share = max(pool_size - 2, 2)
        self._threads = ThreadPoolExecutor(2 * max(pool_size, 2), "ledger-task")
        self._queue: FairQueue[tuple[Callable[[], Any], Future[Any]]] = FairQueue(
            queue_size, "requests"
        )
        self._places: Counter[int] = Counter()
        self._changed = Condition()
        self._closed = False

    def submit(self, tenant_id: int, task: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        with self._changed:
            if self._closed:
                raise UnavailableError("the ledger is shutting down")
            self._queue.put(tenant_id, (tracing.carried(task), future))
            if self._places[tenant_id] < self._share:
                self._places[tenant_id] += 1
                self._threads.submit(self._run_next, tenant_id)
        return future

    def close(self) -> None:
        """Finish what was accepted, and accept no more."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._places)
        self._threads.shutdown()

    def _run_next(self, tenant_id: int) -> None:
        with self._changed:
            waiting = self._queue.take(tenant_id) if self._queue.has(tenant_id) else None
        if waiting is not None and waiting[1].set_running_or_notify_cancel():
            task, future = waiting
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)
        with self._changed:
            if self._queue.has(tenant_id):
                self._threads.submit(self._run_next, tenant_id)
            else:
                self._places -= Counter([tenant_id])
                self._changed.notify()
