"""The event stream: an iterator for a sync client, and an async one for an async client.

It asks for the events after the last one that it gave, as the server's own stream does. So it is
the same in this process and over HTTP, and a lost connection neither skips nor repeats an event.
"""

from collections import deque
from typing import Generic

from ledger.client.calls import PAGE_SIZE, Async, M, Sync
from ledger.client.channels import Channel, Steps
from ledger.client.replies import value_of
from ledger.client.requests import request_of
from ledger.domain.core.scope import Scope
from ledger.wire import endpoints
from ledger.wire.errors import LedgerError
from ledger.wire.log import EventLine

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 0.5


class EventStream(Generic[M]):
    """An iterator over a log's events, which waits for new ones.

    `position` is that of the last event given: the `after` with which to go on another time.
    """

    def __init__(self, channel: Channel, scope: Scope, mode: type[M], after: int) -> None:
        self.position = after
        self._channel, self._scope, self._mode = channel, scope, mode
        self._lines: deque[EventLine] = deque()
        self._has_begun = False

    def __iter__(self: "EventStream[Sync]") -> "EventStream[Sync]":
        self._require(Sync, "async for")
        return self

    def __next__(self: "EventStream[Sync]") -> EventLine:
        if (line := self._channel.run(self._next())) is None:
            raise StopIteration
        return line

    def __aiter__(self: "EventStream[Async]") -> "EventStream[Async]":
        self._require(Async, "for")
        return self

    async def __anext__(self: "EventStream[Async]") -> EventLine:
        if (line := await self._channel.run_async(self._next())) is None:
            raise StopAsyncIteration
        return line

    def _require(self, mode: type, instead: str) -> None:
        if self._mode is not mode:
            raise TypeError(f"use `{instead}` for this client's events")

    def _next(self) -> Steps[EventLine | None]:
        """None once the client is closed. Only a ledger that has answered before is waited for."""
        pause = _SHORTEST_PAUSE_SECONDS
        while not self._lines:
            try:
                yield from self._fetch()
            except (LedgerError, RuntimeError) as error:
                if self._has_begun and self._channel.closed:
                    return None
                if not (self._has_begun and isinstance(error, LedgerError) and error.retryable):
                    raise
                yield error.retry_after or 0.0
            if not self._lines:
                yield pause
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self.position = self._lines[0].position
        return self._lines.popleft()

    def _fetch(self) -> Steps[None]:
        fields = {"after": self.position, "limit": PAGE_SIZE}
        request = request_of(endpoints.EVENTS, (), fields, self._scope)
        response = yield from self._channel.exchange(request)
        self._lines += value_of(endpoints.EVENTS.gives, response).items
        self._has_begun = True
