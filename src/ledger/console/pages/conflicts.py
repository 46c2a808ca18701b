"""Candidates and proposals that are held, for a person to settle, and each extractor's record."""

from ledger.console.visit import (
    ROOT,
    Nothing,
    PageResult,
    Paging,
    Redirect,
    Screen,
    Shown,
    Visit,
    url,
)
from ledger.service.browsing import subjects
from ledger.service.extraction import scores
from ledger.service.intake import intake
from ledger.service.review import conflicts
from ledger.service.review.conflicts import CaseQuery
from ledger.wire.common import Id, Past
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.intake import IntakeQuery, PendingQuery

_PAGE = 20


class ConflictsQuery(Paging, kw_only=True):
    """The query of the conflicts page.

    `settled` is a conflict that has just been resolved. It is shown alone.
    """

    show: conflicts.Listed = "waiting"
    settled: Id | None = None


async def listing(visit: Visit, given: ConflictsQuery) -> Shown:
    if given.settled:
        return await _cards(visit, [given.settled])
    if given.show == "waiting":
        page = await visit.ask(intake.pending, PendingQuery(cursor=given.cursor, limit=_PAGE))
    else:
        resolved = given.show == "resolved"
        query = IntakeQuery(status="conflict", resolved=resolved, cursor=given.cursor, limit=_PAGE)
        page = await visit.ask(intake.query, query)
    ids, count = [item.id for item in page.items], await visit.ask(conflicts.count, given.show)
    return await _cards(visit, ids, show=given.show, page=page, count=count)


async def resolve(visit: Visit, item_id: str, answer: conflicts.Ruling) -> PageResult:
    try:
        await visit.ask(conflicts.settle, item_id, answer)
    except (ConflictError, ValidationError) as error:
        return await _cards(visit, [item_id], refusal=error.cause)
    return Redirect(url(f"{ROOT}/conflicts", settled=item_id))


async def _alone(visit: Visit, item_id: str) -> Shown:
    return await _cards(visit, [item_id])


async def _cards(visit: Visit, ids: list[str], **context: object) -> Shown:
    return Shown(
        "conflicts.html",
        cases=await visit.ask(conflicts.cases, CaseQuery(ids)),
        may_resolve=visit.may(conflicts.settle),
        **context,
    )


async def extractors(visit: Visit, _given: Nothing) -> Shown:
    found = await visit.ask(scores.query, Past(as_of=visit.as_of))
    return Shown("extractors.html", span=await visit.ask(subjects.span), scores=found.items)


SCREENS = [
    Screen("GET", "/conflicts", listing, ConflictsQuery),
    Screen(
        "POST", "/conflicts/{id:str}", resolve, conflicts.Ruling, typed=("reason",), again=_alone
    ),
    Screen("GET", "/extractors", extractors, travels=True),
]
