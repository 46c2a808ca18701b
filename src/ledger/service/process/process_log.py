"""The process's own log: JSON lines on stderr. No key or stored text may go into it."""

import logging
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger


def journal() -> "FilteringBoundLogger":
    """It leaves structlog's global set-up alone, which is the host's when embedded."""
    import structlog

    logger: FilteringBoundLogger = structlog.wrap_logger(
        structlog.WriteLogger(sys.stderr),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer(),
        ],
    )
    return logger


class LibraryRecords(logging.Handler):
    """Passes libraries' log records to the process's log.

    A library's message can quote a request, so only the HTTP server's own is passed on.
    """

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[0] if record.exc_info else None
        with suppress(OSError):
            (journal().error if record.levelno >= logging.ERROR else journal().warning)(
                record.getMessage() if record.name.startswith("_granian") else "library",
                logger=record.name,
                at=f"{record.pathname}:{record.lineno}",
                error=error and error.__name__,
            )
