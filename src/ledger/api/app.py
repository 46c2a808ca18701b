"""The Litestar application."""

from collections.abc import Sequence

from litestar import Litestar, get
from litestar.types import (
    ASGIApp,
    ControllerRouterHandler,
    Message,
    Receive,
    Scope,
    Send,
)

from ledger import __version__
from ledger.api import (
    beliefs,
    calibration,
    decisions,
    erasure,
    keys,
    log,
    openapi,
    problems,
    routes_audit,
    routes_knowledge,
    routes_people,
    routes_recall,
    signals,
)
from ledger.api.routes import handlers
from ledger.service.callers import new_request_id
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

    app = Litestar(
        [health, ready, openapi.router(ROUTES), *handlers(ledger, ROUTES), *others],
        exception_handlers={Exception: problems.respond},
        request_max_body_size=ledger.settings.max_request_bytes,
        openapi_config=None,
        logging_config=None,
    )
    app.asgi_handler = _with_request_id(app.asgi_handler)
    return app


def _with_request_id(app: ASGIApp) -> ASGIApp:
    """Outside the router, so that a reply to an unknown path has one too."""

    async def identified(scope: Scope, receive: Receive, send: Send) -> None:
        request_id = new_request_id()
        scope["state"]["request_id"] = request_id

        async def send_identified(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        await app(scope, receive, send_identified)

    return identified
