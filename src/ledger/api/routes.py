"""A route is a use case at a path. Its types give the parsing, the reply and the OpenAPI entry."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal

from litestar.handlers import HTTPRouteHandler
from litestar.response.base import ASGIResponse
from msgspec import Struct

from ledger.api.problems import HttpRequest
from ledger.api.requests import body_of, calling, query_of
from ledger.service.callers import Caller
from ledger.service.ledger import Ledger, require_role
from ledger.service.use_cases import Reply, UseCase
from ledger.wire.codec import encode
from ledger.wire.common import Input

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Respond = Callable[[Ledger, HttpRequest, Caller, tuple[Any, ...]], Awaitable[ASGIResponse]]


@dataclass(frozen=True)
class Route:
    """The path's parameters are the use case's first arguments. A last `{name}` may have slashes.

    unless_created: the status when the write made no record, if that differs.
    etag: the reply can be cached, and asked for again with `If-None-Match`.
    respond, media_type: for a reply that is not one JSON document. The use case then gives only
        the role, the input and the description.
    """

    method: Method
    path: str
    use_case: UseCase[..., Any]
    status: int = 200
    unless_created: int | None = None
    etag: bool = False
    respond: Respond | None = None
    media_type: str = "application/json"
    summary: str | None = None

    @cached_property
    def parameters(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @cached_property
    def input(self) -> type[Struct] | None:
        extra = self.use_case.takes[len(self.parameters) :]
        return extra[0] if extra else None

    @property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")

    def handler(self, ledger: Ledger) -> HTTPRouteHandler:
        async def handle(request: HttpRequest) -> ASGIResponse:
            async with calling(ledger, request) as caller:
                require_role(caller, self.use_case)
                arguments = await self._arguments(ledger, request)
                if self.respond is not None:
                    return await self.respond(ledger, request, caller, arguments)
                reply = await ledger.run_async(caller, self.use_case, *arguments)
            return self._response(request, reply)

        path = re.sub(r"\{name\}$", "{name:path}", self.path)
        path = re.sub(r"\{(\w+)\}", r"{\1:str}", path)
        return HTTPRouteHandler(path, http_method=self.method, status_code=self.status)(handle)

    async def _arguments(self, ledger: Ledger, request: HttpRequest) -> tuple[Any, ...]:
        named = [request.path_params[name].removeprefix("/") for name in self.parameters]
        if not self.has_body:
            given = query_of(request, self.input or Input)
        else:
            if request.scope["query_string"]:
                query_of(request, Input)
            given = await body_of(ledger, request, self.input or Input)
        return (*named, given) if self.input else tuple(named)

    def _response(self, request: HttpRequest, reply: Reply[Any]) -> ASGIResponse:
        body = encode(reply.value)
        status = self.status if reply.created else self.unless_created or self.status
        headers = position_header(reply.position)
        if self.etag:
            tag = f'"{sha256(body).hexdigest()[:32]}"'
            headers |= {"etag": tag, "cache-control": "private, no-cache"}
            if tag in request.headers.get("if-none-match", ""):
                status, body = 304, b""
        return ASGIResponse(body=body, status_code=status, headers=headers)


def position_header(position: int) -> dict[str, str]:
    return {"ledger-position": str(position)}
