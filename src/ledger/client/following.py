"""Following the log, for `audit.stream` and `subscribe`.

It asks for the events after the last one that it gave, as the server's own stream does. So it is
the same in this process and over HTTP, and a lost connection neither skips nor repeats an event.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from ledger.client.calls import PAGE_SIZE, Async, M, Sync
from ledger.client.channels import Channel, Steps
from ledger.client.replies import value_of
from ledger.client.requests import Fields, request_of
from ledger.domain.core.scope import Scope
from ledger.wire import endpoints
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import LedgerError
from ledger.wire.log import EventLine

T = TypeVar("T")
Types = str | Sequence[str] | None

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 0.5


def filter_of(types: Types, user_id: str | None) -> Fields:
    is_list = types is not None and not isinstance(types, str)
    return {"types": ",".join(types or ()) if is_list else types, "user_id": user_id}


class Follower:
    """A place in the log. Every event up to `position` that passes the filter has been given.

    Without `waits`, it ends when it has caught up, and does not wait out an outage.
    """

    def __init__(
        self, channel: Channel, scope: Scope, filter: Fields, after: int = 0, *, waits: bool = True
    ) -> None:
        self.channel, self.filter, self.position = channel, filter, after
        self._scope, self._waits = scope, waits
        self._lines: deque[EventLine] = deque()
        self._read_to = 0
        self._has_begun = self._has_caught_up = False

    def next(self, when_idle: Callable[[], Steps[None]] | None = None) -> Steps[EventLine | None]:
        """None at the end, or once the client is closed."""
        pause = _SHORTEST_PAUSE_SECONDS
        while not (self._has_begun and self.channel.closed):
            if not self._lines:
                self.position = max(self.position, self._read_to)
                if self._waits or not self._has_caught_up:
                    yield from self.patiently(self._fetch)
            if self._lines:
                self.position = self._lines[0].position
                return self._lines.popleft()
            self.position = max(self.position, self._read_to)
            if when_idle is not None:
                yield from self.patiently(when_idle)
            if not self._waits:
                break
            yield pause
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        return None

    def patiently(self, attempt: Callable[[], Steps[None]]) -> Steps[None]:
        """Try until it works or the client is closed, if the ledger has answered before."""
        while True:
            try:
                return (yield from attempt())
            except (LedgerError, RuntimeError) as error:
                if self._has_begun and self.channel.closed:
                    return None
                is_patient = self._has_begun and self._waits
                if not (is_patient and isinstance(error, LedgerError) and error.retryable):
                    raise
                yield error.retry_after or _LONGEST_PAUSE_SECONDS

    def send(self, endpoint: Endpoint[T], fields: Fields, *names: str) -> Steps[T]:
        """Unlike a client's other reads, this is no evidence for a decision."""
        request = request_of(endpoint, names, fields, self._scope)
        value = value_of(endpoint.gives, (yield from self.channel.exchange(request)))
        self._has_begun = True
        return value

    def _fetch(self) -> Steps[None]:
        fields = {**self.filter, "after": self.position, "limit": PAGE_SIZE}
        page = yield from self.send(endpoints.EVENTS, fields)
        self._lines += page.items
        self._read_to, self._has_caught_up = page.read_to, len(page.items) < PAGE_SIZE


class EventStream(Generic[M]):
    """An iterator over a log's events, which waits for new ones. An async client's is async."""

    def __init__(self, follower: Follower, mode: type[M]) -> None:
        self._follower, self._mode = follower, mode

    @property
    def position(self) -> int:
        """How far it has come: the `after` with which to go on another time."""
        return self._follower.position

    def __iter__(self: "EventStream[Sync]") -> "EventStream[Sync]":
        self._require(Sync, "async for")
        return self

    def __next__(self: "EventStream[Sync]") -> EventLine:
        if (line := self._follower.channel.run(self._follower.next())) is None:
            raise StopIteration
        return line

    def __aiter__(self: "EventStream[Async]") -> "EventStream[Async]":
        self._require(Async, "for")
        return self

    async def __anext__(self: "EventStream[Async]") -> EventLine:
        if (line := await self._follower.channel.run_async(self._follower.next())) is None:
            raise StopAsyncIteration
        return line

    def _require(self, mode: type, instead: str) -> None:
        if self._mode is not mode:
            raise TypeError(f"use `{instead}` for this client's events")
