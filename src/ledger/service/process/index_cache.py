"""The search indexes that this process holds: one for each user, or tenant, that has recalled."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from ledger.recall.following import Shelf
from ledger.recall.index import Index

_ENTRY_BYTES = 10_000


@dataclass
class CachedIndex:
    """The place of one index in the cache, with its lock."""

    lock: Lock = field(default_factory=Lock)
    index: Index | None = None
    size_bytes: int = 0


class IndexKey(NamedTuple):
    """Which index. The past has its own, so that asking about it does not move the present's."""

    tenant_id: int
    shelf: Shelf
    past: bool = False


class IndexCache:
    """Indexes within a memory budget. Those that were used longest ago are let go first.

    counted: by tenant, how far this process has counted new memories, and how many each user has.
    """

    def __init__(self, budget_bytes: int) -> None:
        self.counted: dict[int, tuple[int, Counter[str | None]]] = {}
        self._budget_bytes = budget_bytes
        self._entries: OrderedDict[IndexKey, CachedIndex] = OrderedDict()
        self._size_bytes = 0
        self._lock = Lock()

    @contextmanager
    def locked(self, key: IndexKey) -> Iterator[CachedIndex]:
        """Sole use of an entry, whose index the caller may replace."""
        with self._lock:
            entry = self._entries.setdefault(key, CachedIndex())
            self._entries.move_to_end(key)
        with entry.lock:
            try:
                yield entry
            finally:
                self._weigh(key, entry)

    @contextmanager
    def held(self, key: IndexKey) -> Iterator[Index | None]:
        """Sole use of an index as it is, if there is one. It may be behind the log."""
        entry = self._entries.get(key) or CachedIndex()
        with entry.lock:
            yield entry.index

    def _weigh(self, key: IndexKey, entry: CachedIndex) -> None:
        size_bytes = _ENTRY_BYTES + (entry.index.size_bytes if entry.index else 0)
        with self._lock:
            if self._entries.get(key) is entry:
                self._size_bytes += size_bytes - entry.size_bytes
                entry.size_bytes = size_bytes
            while self._size_bytes > self._budget_bytes and len(self._entries) > 1:
                self._size_bytes -= self._entries.popitem(last=False)[1].size_bytes
