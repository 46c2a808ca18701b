"""The process's own log: JSON lines on stderr. No key or stored text may go into it."""

import sys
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
