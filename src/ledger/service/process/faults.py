"""Reporting what was not expected, without the text that may be in it."""

import traceback
from contextlib import suppress

from ledger.service.process import counters
from ledger.service.process.process_log import journal
from ledger.store.db import forks
from ledger.wire.errors import LedgerError


def describe(error: BaseException) -> str:
    """A driver's message can quote a stored row, so only the ledger's own is passed on."""
    return str(error) if isinstance(error, LedgerError) else type(error).__name__


@forks.held_off()  # It imports libraries, and takes their locks.
def report(error: BaseException, **context: object) -> None:
    stack = [
        f"{frame.filename}:{frame.lineno} in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
    ]
    source = context.get("job", "projection" if "projection" in context else "request")
    counters.count_failures(str(source))
    with suppress(OSError):
        journal().error("failed", error=describe(error), stack=stack, **context)
