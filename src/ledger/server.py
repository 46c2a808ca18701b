"""One server process: the edges that share its port, and its jobs."""

import sys

import structlog
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from litestar import Litestar

from ledger.api import coretx
from ledger.api.app import create_app
from ledger.mcp.mount import Mount
from ledger.service.jobs import start_jobs
from ledger.service.ledger import Ledger
from ledger.settings import read_settings

_STOP_SECONDS = 10


def serve(host: str, port: int, workers: int, target: str = "ledger.server:create_worker") -> None:
    Granian(
        target,
        address=host,
        port=port,
        interface=Interfaces.ASGI,
        factory=True,
        workers=workers,
        websockets=False,
        log_level=LogLevels.warning,
        respawn_failed_workers=True,
        workers_kill_timeout=_STOP_SECONDS,
    ).serve()


def create_worker() -> Litestar:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer(),
        ],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    ledger = Ledger(read_settings())
    scheduler = start_jobs(ledger)
    app = create_site(ledger)
    app.on_shutdown += [scheduler.stop, ledger.close]
    return app


def create_site(ledger: Ledger) -> Litestar:
    """Everything that is served over HTTP."""
    mcp = Mount(ledger)
    app = create_app(ledger, [coretx.handler(ledger), mcp.handler()])
    app.on_shutdown.append(mcp.stop)
    return app
