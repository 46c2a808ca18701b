"""Waiting in turns, so that a busy tenant cannot crowd out a quiet one."""

from collections import deque
from typing import Generic, TypeVar

from ledger.wire.errors import UnavailableError

T = TypeVar("T")


class FairQueue(Generic[T]):
    """A bounded queue that gives one item of each tenant in turn. The caller locks it."""

    def __init__(self, size: int, what: str) -> None:
        self._size = size
        self._what = what
        self._queues: dict[int, deque[T]] = {}
        self.length = 0

    def put(self, tenant_id: int, item: T) -> None:
        queue = self._queues.get(tenant_id)
        # A tenant's own items count twice, so that it cannot take all the room.
        if self.length + len(queue or ()) >= self._size:
            raise UnavailableError(f"too many {self._what} are waiting")
        if queue is None:
            queue = self._queues[tenant_id] = deque()
        queue.append(item)
        self.length += 1

    def first(self) -> T | None:
        for queue in self._queues.values():
            return queue[0]
        return None

    def has(self, tenant_id: int) -> bool:
        return tenant_id in self._queues

    def take(self, tenant_id: int) -> T:
        """That tenant's oldest item. Its next turn is after everyone else's."""
        queue = self._queues.pop(tenant_id)
        if len(queue) > 1:
            self._queues[tenant_id] = queue
        self.length -= 1
        return queue.popleft()
