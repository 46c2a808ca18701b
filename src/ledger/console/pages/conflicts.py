"""Candidates and proposals that are held, for a person to settle, and each extractor's record."""

from itertools import takewhile
from typing import Literal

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

    show: Literal["waiting", "unresolved", "resolved"] = "waiting"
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
    return await _cards(visit, [item.id for item in page.items], show=given.show, page=page)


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
        parted=_parted,
        **context,
    )


def _parted(text: str, other: str) -> tuple[str, str, str]:
    """The start that it shares with the other, what differs, and the end that it shares."""
    start = _shared(text, other)
    end = len(text) - _shared(text[start:][::-1], other[start:][::-1])
    return text[:start], text[start:end], text[end:]


def _shared(text: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, text, other))))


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
