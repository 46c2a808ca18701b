"""The channel to a ledger, which carries out a call's requests and pauses, sync or async."""

import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from ledger import tracing
from ledger.client.replies import Response
from ledger.client.requests import Request
from ledger.client.retry import Retry, seconds_to_wait
from ledger.wire.errors import LedgerError

T = TypeVar("T")

Answer = Response | LedgerError
Steps = Generator[Request | float, Answer | None, T]


class Channel(ABC):
    """The way to one tenant of one ledger. A client and its scoped copies share it.

    identity: a hash that tells this ledger and credential from all others. It names the outbox.
    home: the folder that has the outbox, unless that is the usual one.
    serves_threads: False if it can only be awaited.
    """

    identity: str
    home: Path | None = None
    serves_threads = True

    def __init__(self, place: str, retry: Retry) -> None:
        self.place = place
        self.retry = retry
        self.closed = False
        self.cached_replies: dict[object, tuple[float, object]] = {}

    @abstractmethod
    def send(self, request: Request) -> Answer: ...

    @abstractmethod
    async def send_async(self, request: Request) -> Answer: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    async def close_async(self) -> None: ...

    def exchange(self, request: Request) -> Steps[Response]:
        """Every attempt is the same request, with the same idempotency key."""
        retries_made = 0
        while True:
            if self.closed:
                raise RuntimeError("this client is closed")
            answer = yield request
            if isinstance(answer, Response):
                return answer
            assert answer is not None
            seconds = seconds_to_wait(self.retry, answer, retries_made)
            if seconds is None:
                raise answer
            yield seconds
            retries_made += 1

    def run(self, steps: Steps[T]) -> T:
        answer = None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            if isinstance(step, Request):
                with tracing.span(step.endpoint, "CLIENT") as span:
                    answer = _noted(span, self.send(step))
            else:
                time.sleep(step)

    async def run_async(self, steps: Steps[T]) -> T:
        import asyncio  # Slow to load, and a sync program has no need of it.

        answer = None
        while True:
            try:
                step = steps.send(answer)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            if isinstance(step, Request):
                with tracing.span(step.endpoint, "CLIENT") as span:
                    answer = _noted(span, await self.send_async(step))
            else:
                await asyncio.sleep(step)


def identity_of(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]


def _noted(span: tracing.Span, answer: Answer) -> Answer:
    if isinstance(answer, LedgerError):
        tracing.fail(span, type(answer).__name__)
    if answer.request_id is not None:
        span.set_attributes({"ledger.request_id": answer.request_id})
    return answer
