"""The overview, search, and the page of a subject."""

import re

from ledger.console.axes import TimeAxis
from ledger.console.visit import Nothing, Paging, Screen, Shown, Visit
from ledger.domain.core.scope import USER_PREFIX
from ledger.service.beliefs import relationships
from ledger.service.browsing import records, subjects
from ledger.service.browsing.records import RecordsQuery
from ledger.service.browsing.subjects import SlotKey, SlotQuery, SubjectQuery
from ledger.service.decisions import calibration, decisions
from ledger.service.engine import rebuilds
from ledger.service.intake import intake
from ledger.service.search import recall
from ledger.wire.calibration import CalibrationQuery
from ledger.wire.common import ID_PATTERN, Input, Limit, Name, PagedPast
from ledger.wire.decisions import DecisionQuery
from ledger.wire.intake import PendingQuery
from ledger.wire.recall import RecallQuery
from ledger.wire.relationships import RelationshipQuery

_MOST_HITS = 640
SEARCHED_UNASKED_EVENTS = 50_000
"""Recall indexes a whole scope on first use. In a larger log, that waits to be asked for."""


class SubjectSearch(Paging, kw_only=True):
    q: Name | None = None


class TextSearch(Input):
    q: Name
    user: Name | None = None
    limit: Limit = 20


class SubjectPageQuery(Paging, kw_only=True):
    name: Name
    holding: bool = False
    slot: SlotKey | None = None


async def overview(visit: Visit, _given: Nothing) -> Shown:
    as_of = visit.as_of
    return Shown(
        "overview.html",
        span=await visit.ask(subjects.span),
        scores=await visit.ask(calibration.measure, CalibrationQuery(as_of=as_of, bins=1)),
        conflicts=await visit.ask(intake.pending, PendingQuery(as_of=as_of, limit=99)),
        beliefs=await visit.ask(subjects.latest, PagedPast(as_of=as_of, limit=6)),
        mistakes=await visit.ask(
            decisions.query, DecisionQuery(as_of=as_of, verdict="wrong", limit=6)
        ),
    )


async def search(visit: Visit, given: SubjectSearch) -> Shown:
    q = given.q
    query = SubjectQuery(as_of=visit.as_of, containing=q, cursor=given.cursor, limit=50)
    ids = [q] if q and re.fullmatch(ID_PATTERN, q) else []
    is_small = (await visit.ask(rebuilds.status)).position <= SEARCHED_UNASKED_EVENTS
    return Shown(
        "subjects.html",
        searches_at_once=is_small or visit.caller.scope.user_id is not None,
        span=await visit.ask(subjects.span),
        q=q,
        subjects=await visit.ask(subjects.query, query),
        named=await visit.ask(records.find, RecordsQuery(as_of=visit.as_of, ids=ids)),
    )


async def hits(visit: Visit, given: TextSearch) -> Shown:
    """More hits make a longer list, since a wider search may rank the first ones otherwise."""
    limit = min(given.limit, _MOST_HITS)
    query = RecallQuery(
        query=given.q,
        user_id=given.user,
        as_of=visit.as_of,
        limit=limit + 1,
        reinforce=False,
        include_associations=False,
        all_users=True,
    )
    found = [] if visit.errors else (await visit.ask(recall.recall, query)).items
    more = min(2 * limit, _MOST_HITS) if limit < _MOST_HITS else None
    return Shown("hits.html", hits=found[:limit], partial=len(found) > limit, more=more)


async def subject(visit: Visit, given: SubjectPageQuery) -> Shown:
    name, as_of = given.name, visit.as_of
    query = SlotQuery(
        as_of=as_of, only_holding=given.holding, slot=given.slot, cursor=given.cursor, limit=50
    )
    page = await visit.ask(subjects.slots, name, query)
    span = await visit.ask(subjects.span_of, name)
    made = await visit.ask(decisions.query, DecisionQuery(as_of=as_of, subject=name, limit=10))
    beliefs = [one.belief for slot in page.items for one in slot.standings]
    times = [time for one in beliefs for time in (one.valid_from, one.valid_to)]
    times += [span.start, span.now, *(one.decided_at for one in made.items)]
    changes = [one.valid_to for one in beliefs if one.valid_to and one.valid_to <= span.now]
    return Shown(
        "subject.html",
        span=span,
        name=name,
        user=name.removeprefix(USER_PREFIX) if name.startswith(USER_PREFIX) else None,
        given=given,
        page=page,
        axis=TimeAxis.around(as_of or span.now, times, changes),
        decisions=made,
        edges=await visit.ask(
            relationships.query, RelationshipQuery(as_of=as_of, subject=name, limit=20)
        ),
    )


SCREENS = [
    Screen("GET", "/", overview, travels=True),
    Screen("GET", "/subjects", search, SubjectSearch, travels=True, typed=("q",)),
    Screen("GET", "/hits", hits, TextSearch, travels=True, typed=("user",)),
    Screen("GET", "/subject", subject, SubjectPageQuery, travels=True),
]
