"""Around every request: its id, its share of memory, its count, span and line in the log."""

import asyncio
from contextlib import suppress
from http import HTTPMethod
from time import perf_counter
from typing import Any

from litestar.types import ASGIApp

from ledger import tracing
from ledger.api.replies import FRAME_BYTES, Replies
from ledger.service.engine.callers import new_request_id
from ledger.service.process import counters
from ledger.service.process.process_log import journal
from ledger.settings import Settings
from ledger.wire.errors import UnavailableError

# So much of each body is never refused, so that large uploads cannot crowd out small requests.
_FREE_BYTES = 64 * 1024
_METHODS = frozenset(method.value for method in HTTPMethod)


class Traffic:
    """Middleware that counts, limits and times requests.

    It stands outside the router, and so also sees requests for unknown paths.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._room = max(settings.max_pending_bytes, 2 * settings.max_request_bytes)
        self.replies = Replies(settings.max_pending_bytes)
        self._counts = settings.metrics_token is not None
        self._slow_seconds = settings.slow_request_seconds
        self._logs_all = settings.log_requests == "all"
        self._streams: set[asyncio.Task[Any]] = set()
        self._stopping = False

    def end_streams(self) -> None:
        """An event stream never ends by itself, and a stop waits for every open request."""
        self._stopping = True
        for task in self._streams:
            task.cancel()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not tracing.is_on():
            return await self._serve(scope, receive, send, None)
        headers = {key.decode("latin-1"): text.decode("latin-1") for key, text in scope["headers"]}
        with tracing.span(_method_of(scope), "SERVER", headers) as span:
            return await self._serve(scope, receive, send, span)

    async def _serve(self, scope: Any, receive: Any, send: Any, span: tracing.Span | None) -> None:
        started, task, size, held = perf_counter(), asyncio.current_task(), 0, 0
        request_id = scope["state"]["request_id"] = new_request_id()
        is_read = True

        async def receive_within_room() -> Any:
            nonlocal size, held
            message = await receive()
            size += len(message.get("body", b""))
            if (more := size - _FREE_BYTES - held) > 0:
                if more > self._room:
                    raise UnavailableError("too many large requests are under way")
                self._room -= more
                held += more
            return message

        async def send_noted(message: Any) -> None:
            nonlocal is_read
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
                self._note(scope, message["status"], perf_counter() - started)
                if span is not None:
                    _describe(span, scope, message["status"])
                for name, value in message["headers"]:
                    if name == b"content-type" and value[:17] == b"text/event-stream" and task:
                        self._streams.add(task)
                        if self._stopping:
                            task.cancel()
            if len(message.get("body", b"")) <= FRAME_BYTES:
                await send(message)
                return
            tenant_id, patient = scope["state"].get("tenant_id"), task in self._streams
            is_read = await self.replies.send(send, message, tenant_id, patient=patient)
            if not is_read and task:
                task.cancel()
                await asyncio.sleep(0)

        try:
            await self._app(scope, receive_within_room, send_noted)
        except asyncio.CancelledError:
            if is_read and not (self._stopping and task in self._streams):
                raise
            await send({"type": "http.response.body", "body": b"", "more_body": False})
        finally:
            self._room += held
            self._streams.discard(task)

    def _note(self, scope: Any, status: int, seconds: float) -> None:
        is_problem = status >= 500 or seconds >= self._slow_seconds
        if not (self._counts or is_problem or self._logs_all):
            return
        method, route = _method_of(scope), _route_of(scope)
        if self._counts:
            counters.request_timer(method, route, status)(seconds)
        if is_problem or self._logs_all:
            with suppress(OSError):  # A log that cannot be written must not cost the reply.
                (journal().warning if is_problem else journal().info)(
                    "request",
                    request_id=scope["state"]["request_id"],
                    method=method,
                    route=route,
                    status=status,
                    seconds=round(seconds, 4),
                    cause=scope["state"].get("cause"),
                )


def _method_of(scope: Any) -> str:
    return str(scope["method"]) if scope.get("method") in _METHODS else "other"


def _route_of(scope: Any) -> str:
    """Its template: a path or a query may hold a name."""
    return str(scope.get("path_template", "unknown"))


def _describe(span: tracing.Span, scope: Any, status: int) -> None:
    method, route = _method_of(scope), _route_of(scope)
    span.update_name(f"{method} {route}")
    span.set_attributes(
        {
            "http.request.method": method,
            "http.route": route,
            "http.response.status_code": status,
            "ledger.request_id": scope["state"]["request_id"],
        }
    )
    if status >= 500:
        tracing.fail(span, str(status))
