"""The event log, newest first. Its first page keeps itself up to date."""

from ledger.console.visit import PageResult, Screen, Shown, Unchanged, Visit
from ledger.service.browsing import log
from ledger.service.browsing.log import LogSearch
from ledger.service.engine import rebuilds
from ledger.wire.common import Id, Input, Name, Position


class LogFilters(Input):
    """The query of the log page. A poll gives `seen`, the head when its page was made."""

    type: Name | None = None
    user: Name | None = None
    record: Id | None = None
    text: Name | None = None
    upto: Position | None = None
    seen: Position | None = None


async def page(visit: Visit, given: LogFilters) -> PageResult:
    types, head = await visit.ask(log.types), (await visit.ask(rebuilds.status)).position
    if given.seen == head:
        return Unchanged()
    upto = head if given.upto is None else min(given.upto, head)
    query = LogSearch(
        type=given.type, user=given.user, record=given.record, text=given.text, upto=upto
    )
    matches = await visit.ask(log.search, query)
    return Shown("log.html", filters=given, types=types, head=head, upto=upto, matches=matches)


SCREENS = [Screen("GET", "/log", page, LogFilters, typed=("user", "record", "text"))]
