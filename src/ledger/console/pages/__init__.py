"""Every screen of the console, and the sections that its menu leads to.

A new page is a `Screen` here and a template. It calls use cases through `visit.ask`; those that
only the console needs are in `service/browsing` and `service/review`. A test fails until the page
has a case in `test_console_isolation.py`.
"""

from typing import Any, NamedTuple

from ledger.console.pages import (
    conflicts,
    corrections,
    decisions,
    documents,
    erasure,
    holds,
    log,
    records,
    retention,
    signals,
    status,
    subjects,
    users,
)
from ledger.service.audit.erasure import erase
from ledger.service.browsing.log import search
from ledger.service.engine.use_cases import UseCase

_READING = (subjects, users, documents, records, signals, decisions, log)
_WRITING = (conflicts, corrections, status, holds, retention, erasure)
SCREENS = [screen for module in (*_READING, *_WRITING) for screen in module.SCREENS]


class MenuEntry(NamedTuple):
    """A link in the console's menu. It is offered to those who may run `needs`."""

    title: str
    path: str
    needs: UseCase[..., Any] | None = None


SECTIONS = [
    MenuEntry("Overview", ""),
    MenuEntry("Users", "/users"),
    MenuEntry("Subjects", "/subjects"),
    MenuEntry("Documents", "/documents"),
    MenuEntry("Signals", "/signals"),
    MenuEntry("Decisions", "/decisions"),
    MenuEntry("Calibration", "/calibration"),
    MenuEntry("Conflicts", "/conflicts"),
    MenuEntry("Extractors", "/extractors"),
    MenuEntry("Log", "/log", needs=search),
    MenuEntry("Status", "/status"),
    MenuEntry("Holds", "/holds", needs=erase),
    MenuEntry("Retention", "/retention", needs=erase),
    MenuEntry("Erasure", "/erasure", needs=erase),
]
