"""The Litestar application."""

import asyncio
from collections.abc import Sequence

from litestar import HttpMethod, Litestar, route
from litestar.types import ControllerRouterHandler

from ledger.api import metrics, openapi, problems
from ledger.api.binding import routes_of
from ledger.api.routes import handlers
from ledger.api.traffic import Traffic
from ledger.service.engine.ledger import Ledger
from ledger.wire import endpoints
from ledger.wire.log import Health
from ledger.wire.version import __version__

_PROBES = [HttpMethod.GET, HttpMethod.HEAD]


def create_app(ledger: Ledger, others: Sequence[ControllerRouterHandler] = ()) -> Litestar:
    """`others` are the handlers of other edges that share the server."""

    @route(endpoints.HEALTH.path, http_method=_PROBES)
    async def health() -> Health:
        return Health("ok", __version__)

    @route(endpoints.READY.path, http_method=_PROBES)
    async def ready() -> Health:
        await asyncio.to_thread(ledger.ping)  # The ledger's own threads may all be waiting.
        return Health("ok", __version__)

    routes = routes_of(ledger.capabilities)
    own = [health, ready, metrics.handler(ledger)]
    app = Litestar(
        [*own, openapi.router(routes), *handlers(ledger, routes), *others],
        exception_handlers={Exception: problems.respond},
        request_max_body_size=ledger.settings.max_request_bytes,
        openapi_config=None,
        logging_config=None,
    )
    app.asgi_handler = app.state.traffic = Traffic(app.asgi_handler, ledger.settings)
    return app
