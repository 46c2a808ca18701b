"""The routes of the API, each of which parses a request and encodes the reply."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from litestar import Request
from litestar.exceptions import MethodNotAllowedException
from litestar.handlers import ASGIRouteHandler, HTTPRouteHandler
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, ControllerRouterHandler, Receive, Scope, Send
from msgspec import Struct

from ledger.api.problems import HttpRequest
from ledger.api.replies import FRAME_BYTES
from ledger.api.requests import body_of, caller_of, confirm_key, query_of, rest_of_path
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, require_role
from ledger.service.engine.use_cases import Reply, UseCase, Writes
from ledger.wire.codec import encode
from ledger.wire.common import Input
from ledger.wire.endpoint import Endpoint, Method
from ledger.wire.errors import ForbiddenError, ValidationError
from ledger.wire.time import Time

Respond = Callable[[Ledger, HttpRequest, Caller, tuple[Any, ...]], Awaitable[ASGIResponse]]


@dataclass(frozen=True)
class Route:
    """An endpoint with the use case that serves it.

    `respond` is for a reply that is not one JSON document. It runs the use case itself.

    So does `in_pieces`, for a document that may be too large to hold.
    """

    endpoint: Endpoint[Any]
    use_case: UseCase[..., Any]
    respond: Respond | None = None
    in_pieces: Respond | None = None

    @property
    def method(self) -> Method:
        return self.endpoint.method

    @property
    def path(self) -> str:
        return self.endpoint.path

    @cached_property
    def input(self) -> type[Struct] | None:
        return None if self.endpoint.takes is Input else self.endpoint.takes

    async def answer(self, ledger: Ledger, request: HttpRequest) -> None:
        try:
            caller = await caller_of(ledger, request)
            request.scope["state"]["tenant_id"] = caller.credential.tenant_id
            require_role(caller, self.use_case)
            arguments = await self._arguments(ledger, request)
            if respond := self.respond or self.in_pieces:
                response = await respond(ledger, request, caller, arguments)
                return await response(request.scope, request.receive, request.send)
            # Only its bytes are kept while the client reads.
            reply = _encoded(await ledger.run_async(caller, self.use_case, *arguments))
        except (ValidationError, ForbiddenError):
            await confirm_key(ledger, request)
            raise
        return await self._send(request, reply, Time.from_micros(ledger.clock()))

    async def _arguments(self, ledger: Ledger, request: HttpRequest) -> tuple[Any, ...]:
        endpoint = self.endpoint
        named = [request.path_params[name].removeprefix("/") for name in endpoint.parameters]
        if endpoint.parameters == ["key"]:
            named = [rest_of_path(request, endpoint.path, "key")]
        if not endpoint.has_body:
            given = query_of(request, endpoint.takes)
        else:
            if request.scope["query_string"]:
                query_of(request, Input)
            given = await body_of(ledger, request, endpoint.takes)
        return (*named, given) if self.input else tuple(named)

    async def _send(self, request: HttpRequest, reply: Reply[bytes], now: Time) -> None:
        body, endpoint = reply.value, self.endpoint
        status = endpoint.status if reply.created else endpoint.unless_created or endpoint.status
        headers = [
            (b"ledger-position", b"%d" % reply.position),
            (b"ledger-time", now.text.encode()),
        ]
        if endpoint.etag:
            tag = f'"{sha256(body).hexdigest()[:32]}"'
            headers += [(b"etag", tag.encode()), (b"cache-control", b"private, no-cache")]
            if tag in request.headers.get("if-none-match", ""):
                status, body = 304, b""
        if len(body) > FRAME_BYTES and not isinstance(self.use_case, Writes):
            require_room(request)
        if body:
            headers += [
                (b"content-type", b"application/json"),
                (b"content-length", b"%d" % len(body)),
            ]
        await request.send({"type": "http.response.start", "status": status, "headers": headers})
        await request.send({"type": "http.response.body", "body": body, "more_body": False})


def handlers(ledger: Ledger, routes: Sequence[Route]) -> list[ControllerRouterHandler]:
    by_path: dict[str, dict[Method, Route]] = defaultdict(dict)
    for route in routes:
        by_path[route.path][route.method] = route
    return [_handler(ledger, path, by_method) for path, by_method in by_path.items()]


def _handler(ledger: Ledger, path: str, routes: dict[Method, Route]) -> ControllerRouterHandler:
    """A route parses and encodes for itself, so a bare ASGI handler is enough, and is faster.

    Litestar's cannot take path parameters. There, an HTTP handler hands over to it.
    """

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        route = routes.get(scope["method"])  # type: ignore[arg-type, typeddict-item]
        if route is None:
            raise MethodNotAllowedException(headers={"Allow": ", ".join(routes)})
        await route.answer(ledger, Request(scope, receive, send))

    async def hand_over() -> ASGIApp:
        return handle

    if "{" not in path:
        return ASGIRouteHandler(path, copy_scope=False)(handle)
    path = re.sub(r"\{(\w+)\}", r"{\1:str}", re.sub(r"\{(name|key)\}$", r"{\1:path}", path))
    return HTTPRouteHandler(path, http_method=list(routes), status_code=200)(hand_over)


def _encoded(reply: Reply[Any]) -> Reply[bytes]:
    return Reply(encode(reply.value), reply.position, reply.created)


def require_room(request: HttpRequest) -> None:
    request.app.state.traffic.replies.admit(request.scope["state"]["tenant_id"])


def position_header(position: int) -> dict[str, str]:
    return {"ledger-position": str(position)}
