"""The page of a belief, and that of any other record."""

from ledger.console.visit import ROOT, PageResult, Paging, Redirect, Screen, Shown, Visit, url
from ledger.service.browsing import records, replies, subjects, threads
from ledger.service.browsing.records import RecordsQuery
from ledger.wire.beliefs import Belief
from ledger.wire.common import PagedPast, Past, Text
from ledger.wire.decisions import Decision
from ledger.wire.errors import NotFoundError
from ledger.wire.memories import Memory

_SOURCES = 25


class BeliefPaging(Paging, kw_only=True):
    """The cursors of a belief's page.

    `cursor` is for the history, `cited` for the decisions, and `seen` for the replies.
    """

    cited: Text | None = None
    seen: Text | None = None


async def belief(visit: Visit, belief_id: str, given: BeliefPaging) -> Shown:
    today, as_of = await visit.ask(records.standing, belief_id, Past()), visit.as_of
    span = await visit.ask(subjects.span_of, today.belief.subject)
    if as_of is not None and as_of < today.belief.recorded_at:
        return Shown("not_yet.html", span=span, kind="belief", record=today.belief)
    standing = await visit.ask(records.standing, belief_id, Past(as_of=as_of))
    shown = standing.belief
    linked = [*filter(None, (shown.supersedes, shown.restates))]
    sources = RecordsQuery(as_of=as_of, ids=[*shown.derived_from[:_SOURCES]])
    return Shown(
        "belief.html",
        span=span,
        belief=shown,
        standing=standing,
        sequel=await visit.ask(records.sequel, belief_id, Past(as_of=as_of)),
        sources=await visit.ask(records.find, sources),
        unlisted_sources=len(shown.derived_from[_SOURCES:]),
        linked=await visit.ask(records.find, RecordsQuery(as_of=as_of, ids=linked)),
        history=await visit.ask(
            records.history, belief_id, PagedPast(as_of=as_of, cursor=given.cursor, limit=25)
        ),
        replies=await visit.ask(
            replies.that_saw, belief_id, PagedPast(as_of=as_of, cursor=given.seen, limit=10)
        ),
        reach=await visit.ask(
            records.reach, belief_id, PagedPast(as_of=as_of, cursor=given.cited, limit=25)
        ),
    )


async def record(visit: Visit, record_id: str, given: Paging) -> PageResult:
    as_of, ids = visit.as_of, [record_id]
    today = (await visit.ask(records.find, RecordsQuery(ids=ids))).get(record_id)
    if today is None:
        raise NotFoundError(f"no record has the id {record_id}; it may have been erased")
    if isinstance(today.record, Belief | Decision):
        return Redirect(url(f"{ROOT}/{today.kind}s/{record_id}", as_of=as_of))
    span = await visit.ask(subjects.span)
    found = (await visit.ask(records.find, RecordsQuery(as_of=as_of, ids=ids))).get(record_id)
    if found is None:
        return Shown("not_yet.html", span=span, kind=today.kind, record=today.record)
    is_memory = isinstance(found.record, Memory)
    is_reply = is_memory and found.record.role == "assistant"
    return Shown(
        "record.html",
        span=span,
        found=found,
        given=await visit.ask(replies.given, record_id, Past(as_of=as_of)) if is_reply else None,
        turn=await visit.ask(threads.turn, record_id, Past(as_of=as_of)) if is_memory else None,
        history=await visit.ask(
            records.history, record_id, PagedPast(as_of=as_of, cursor=given.cursor, limit=25)
        ),
    )


SCREENS = [
    Screen("GET", "/beliefs/{id:str}", belief, BeliefPaging, travels=True),
    Screen("GET", "/records/{id:str}", record, Paging, travels=True),
]
