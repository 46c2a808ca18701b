"""`client.subscriptions`, and what `client.subscribe` runs."""

import inspect
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.client.errors import ArgumentError
from ledger.client.following import Follower
from ledger.wire import endpoints
from ledger.wire.errors import LedgerError
from ledger.wire.log import Erased, EventLine
from ledger.wire.subscriptions import Subscription

T = TypeVar("T")
Handler = Callable[[T], object]

_SAVE_EVERY_SECONDS = 1.0


class Subscriptions(Namespace[M]):
    """Those that `subscribe` has begun, and the webhooks. It needs an auditor or an admin."""

    @call
    def list(self, **more: Unpack[keywords.SubscriptionsQuery]) -> Steps[list[Subscription]]:
        """List them by name. With an erasure's position as `behind`, those yet to pass it."""
        return (yield from self._read(endpoints.SUBSCRIPTIONS_QUERY, more)).items

    @call
    def delete(
        self, name: str, **more: Unpack[keywords.SubscriptionsDelete]
    ) -> Steps[Subscription]:
        """Forget one whose copy of the data is gone. It needs an admin."""
        return self._write(endpoints.SUBSCRIPTIONS_DELETE, more, name)


class Subscriber:
    """One run of a subscription. It tells the ledger of an event only after its handler returns."""

    def __init__(
        self, name: str, follower: Follower, on_event: Handler[Any], on_erased: Handler[Any]
    ) -> None:
        for field, handler in (("on_event", on_event), ("on_erased", on_erased)):
            if not callable(handler):
                raise ArgumentError("must be a function", field=field)
        self._name, self._follower = name, follower
        self._on_event, self._on_erased = on_event, on_erased
        self._saved, self._save_at = 0, 0.0

    def run(self, after: int | None) -> int:
        run = self._follower.channel.run
        run(self._start(after))
        while (line := run(self._next())) is not None:
            try:
                if inspect.isawaitable(result := self._handle(line)):
                    getattr(result, "close", lambda: None)()
                    raise ArgumentError("an async handler needs an async client")
            except Exception as error:
                run(self._fail(line, error))
                raise
        return self._follower.position

    async def run_async(self, after: int | None) -> int:
        run = self._follower.channel.run_async
        await run(self._start(after))
        while (line := await run(self._next())) is not None:
            try:
                if inspect.isawaitable(result := self._handle(line)):
                    await result
            except Exception as error:
                await run(self._fail(line, error))
                raise
        return self._follower.position

    def _start(self, after: int | None) -> Steps[None]:
        fields = {**self._follower.filter, "after": after}
        begun = yield from self._follower.send(endpoints.SUBSCRIPTIONS_START, fields, self._name)
        self._follower.filter = {**self._follower.filter, "subscription": self._name}
        self._follower.position = self._saved = begun.position
        self._save_at = time.monotonic() + _SAVE_EVERY_SECONDS

    def _handle(self, line: EventLine) -> object:
        if line.type == Erased.TYPE:
            self._save_at = 0.0  # Someone may be waiting to hear that it has been passed.
            return self._on_erased(Erased.of(line))
        return None if line.body is None else self._on_event(line)

    def _next(self) -> Steps[EventLine | None]:
        """Every event that it gave before has been handled by now."""
        if time.monotonic() >= self._save_at:
            yield from self._follower.patiently(self._save)
        return (yield from self._follower.next(when_idle=self._save))

    def _save(self) -> Steps[None]:
        if self._follower.position > self._saved:
            yield from self._advance(self._follower.position)
        self._save_at = time.monotonic() + _SAVE_EVERY_SECONDS

    def _fail(self, line: EventLine, error: Exception) -> Steps[None]:
        """An error's message may quote the event, so only its class is sent."""
        why = f"{type(error).__name__} at position {line.position}"
        error.add_note(f"The subscription {self._name} stopped at position {line.position}.")
        with suppress(LedgerError, RuntimeError):  # The handler's error is the one to raise.
            yield from self._advance(line.position - 1, why)

    def _advance(self, position: int, error: str | None = None) -> Steps[None]:
        fields = {"after": self._saved, "position": position, "error": error}
        yield from self._follower.send(endpoints.SUBSCRIPTIONS_ADVANCE, fields, self._name)
        self._saved = position


NAMESPACES = {"subscriptions": Subscriptions}
