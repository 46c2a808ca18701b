"""Puts `/mcp` and its OAuth routes in the server. The SDK is loaded by the first request."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING, Any

from litestar import asgi
from litestar.handlers import ASGIRouteHandler
from litestar.types import Receive, Scope, Send

from ledger.mcp.paths import ENDPOINTS, RESOURCE_METADATA
from ledger.service.engine.ledger import Ledger

if TYPE_CHECKING:
    from ledger.mcp.http import McpTransport

PATHS = [
    *ENDPOINTS,
    *(RESOURCE_METADATA + path for path in ENDPOINTS),
    "/.well-known/oauth-authorization-server",
    "/register",
    "/authorize",
    "/authorize/consent",
    "/token",
    "/revoke",
]


class Mount:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._endpoint: McpTransport | None = None

    def handler(self) -> ASGIRouteHandler:
        async def handle(scope: Scope, receive: Receive, send: Send) -> None:
            if self._endpoint is None:
                http: Any = await asyncio.to_thread(import_module, "ledger.mcp.http")
                self._endpoint = self._endpoint or http.McpTransport(self._ledger)
            await self._endpoint(scope, receive, send)  # type: ignore[arg-type]

        return asgi(PATHS, copy_scope=True)(handle)

    async def stop(self) -> None:
        if self._endpoint is not None:
            await self._endpoint.stop()
