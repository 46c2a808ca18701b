"""Handing results from a thread to those who wait for them."""

import asyncio
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

Result = tuple["Future[Any] | asyncio.Future[Any]", Any, Exception | None]


class _Inbox(deque[Result]):
    is_called = False


class FutureResolver:
    """Hands results from a thread to the futures that wait for them.

    An event loop is woken once for all the results that are ready when it comes to them.
    """

    def __init__(self) -> None:
        self._inboxes: WeakKeyDictionary[asyncio.AbstractEventLoop, _Inbox] = WeakKeyDictionary()

    def resolve(self, results: Iterable[Result]) -> None:
        for result in results:
            future = result[0]
            if isinstance(future, Future):
                _resolve(*result)
                continue
            loop = future.get_loop()
            inbox = self._inboxes.get(loop)
            if inbox is None:
                inbox = self._inboxes.setdefault(loop, _Inbox())
            inbox.append(result)
            if not inbox.is_called:
                inbox.is_called = True
                with suppress(RuntimeError):  # The loop has closed, and its callers are gone.
                    loop.call_soon_threadsafe(_empty, inbox)


def _empty(inbox: _Inbox) -> None:
    inbox.is_called = False
    while inbox:
        _resolve(*inbox.popleft())


def _resolve(
    future: "Future[Any] | asyncio.Future[Any]", value: object, error: Exception | None
) -> None:
    if future.cancelled():
        return
    if error is None:
        future.set_result(value)
    else:
        future.set_exception(error)
