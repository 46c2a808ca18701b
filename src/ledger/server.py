"""One server process: the edges that share its port, and its jobs."""

import asyncio
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import nullcontext
from threading import Thread
from types import FrameType

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from litestar import Litestar

from ledger.api import coretx
from ledger.api.app import create_app
from ledger.console import files
from ledger.console import mount as console
from ledger.mcp.mount import Mount
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.service.operations import traces
from ledger.service.operations.jobs import start_jobs
from ledger.service.process import counters
from ledger.service.process.process_log import LibraryRecords
from ledger.settings import read_settings

_STOP_SECONDS = 25
_WATCH_SECONDS = 0.1
_CONNECTIONS_PER_WORKER = 1024
_LOGGING = {
    "handlers": {"journal": {"()": LibraryRecords, "level": "WARNING"}},
    "loggers": {"_granian": {}},
    "root": {"handlers": ["journal"]},
}


class _Server(Granian):  # type: ignore[misc,valid-type]
    def signal_handler_interrupt(self, *arguments: object) -> None:
        """A second signal, as make passes on, would wait for good on the lock the first holds."""
        if not self.interrupt_signal:
            super().signal_handler_interrupt(*arguments)


def serve(host: str, port: int, workers: int, target: str = "ledger.server:create_worker") -> None:
    with counters.shared_by_workers() if read_settings().metrics_token else nullcontext():
        _Server(
            target,
            address=host,
            port=port,
            interface=Interfaces.ASGI,
            factory=True,
            workers=workers,
            websockets=False,
            backpressure=_CONNECTIONS_PER_WORKER,
            log_level=LogLevels.warning,
            log_dictconfig=_LOGGING,
            respawn_failed_workers=True,
            workers_kill_timeout=_STOP_SECONDS,
        ).serve()


def create_worker() -> Litestar:
    ledger = Ledger(read_settings(), CAPABILITIES)
    stop_traces = traces.start(ledger.settings)
    scheduler = start_jobs(ledger)
    app = create_site(ledger)
    app.on_startup.append(lambda: _when_told_to_stop(app.state.traffic.end_streams))
    app.on_startup.append(Thread(target=_stop_with_parent, name="ledger-watch", daemon=True).start)
    app.on_shutdown += [scheduler.stop, ledger.close, stop_traces]
    return app


def create_site(ledger: Ledger) -> Litestar:
    """Everything that is served over HTTP."""
    mcp = Mount(ledger)
    browsed = [console.router(ledger), files.router(ledger)]
    app = create_app(ledger, [coretx.handler(ledger), mcp.handler(), *browsed])
    app.on_shutdown.append(mcp.stop)
    return app


def _stop_with_parent() -> None:
    """A main process that is killed cannot stop its workers, so each does what it would have."""
    if (parent := multiprocessing.parent_process()) is None:
        return
    # Windows keeps the parent's id. Elsewhere, later workers hold the pipe that `is_alive` asks.
    while parent.is_alive() and os.getppid() == parent.pid:
        time.sleep(_WATCH_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_STOP_SECONDS)
    os._exit(1)


def _when_told_to_stop(act: Callable[[], None]) -> None:
    """Granian tells the application only when the last request has ended, so listen beside it."""
    loop = asyncio.get_running_loop()
    theirs = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def both(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(act)
        if callable(handler := theirs[signal.Signals(number)]):
            handler(number, frame)

    for number in theirs:
        signal.signal(number, both)
