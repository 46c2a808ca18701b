"""The Litestar application."""

from collections.abc import Sequence

from litestar import Litestar, get
from litestar.types import ControllerRouterHandler

from ledger import __version__
from ledger.api import (
    beliefs,
    calibration,
    decisions,
    erasure,
    keys,
    log,
    metrics,
    openapi,
    problems,
    routes_audit,
    routes_knowledge,
    routes_people,
    routes_recall,
    signals,
)
from ledger.api.routes import handlers
from ledger.api.traffic import Traffic
from ledger.service.ledger import Ledger
from ledger.wire.log import Health

ROUTES = [
    *beliefs.ROUTES,
    *signals.ROUTES,
    *decisions.ROUTES,
    *calibration.ROUTES,
    *log.ROUTES,
    *erasure.ROUTES,
    *keys.ROUTES,
    *routes_audit.ROUTES,
    *routes_knowledge.ROUTES,
    *routes_people.ROUTES,
    *routes_recall.ROUTES,
]


def create_app(ledger: Ledger, others: Sequence[ControllerRouterHandler] = ()) -> Litestar:
    """`others` are the handlers of other edges that share the server."""

    @get("/health")
    async def health() -> Health:
        return Health("ok", __version__)

    @get("/ready")
    async def ready() -> Health:
        await ledger.in_thread(ledger.ping)
        return Health("ok", __version__)

    own = [health, ready, metrics.handler(ledger)]
    app = Litestar(
        [*own, openapi.router(ROUTES), *handlers(ledger, ROUTES), *others],
        exception_handlers={Exception: problems.respond},
        request_max_body_size=ledger.settings.max_request_bytes,
        openapi_config=None,
        logging_config=None,
    )
    app.asgi_handler = app.state.traffic = Traffic(app.asgi_handler, ledger.settings)
    return app
