"""Find subjects, and follow one through time."""

import heapq
from collections.abc import Iterable
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from ledger.projections.beliefs.beliefs import BELIEFS, holding
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.browsing import browsing, directory
from ledger.projections.decisions.decisions import DECISIONS
from ledger.projections.memories.memories import MEMORIES
from ledger.projections.people.signals import SIGNALS
from ledger.service.browsing.standings import ShownBelief, standings
from ledger.service.engine.use_cases import reads
from ledger.store.log import log
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Name, Page, PagedPast
from ledger.wire.time import Time

_BELIEFS_OF_A_SLOT = 8
_RECORDS_OF_A_KIND = 60
_SLOTS = 50
_MOMENTS = 200

SlotKey = Annotated[int, Meta(ge=0, lt=2**32)]


class SubjectQuery(PagedPast, kw_only=True):
    containing: Name | None = None


class SlotQuery(PagedPast, kw_only=True):
    """The query for a subject's slots. With `slot`, it pages through the beliefs of that one."""

    only_holding: bool = False
    slot: SlotKey | None = None


class SubjectSummary(Struct, frozen=True):
    """One subject in a list. `beliefs` counts those in any status."""

    name: str
    known_as: str | None
    beliefs: int
    last_asserted_at: Time


class SlotHistory(Struct, frozen=True):
    """The beliefs of one predicate, user and project, oldest first. `partial`: it has more."""

    key: int
    standings: list[ShownBelief]
    partial: bool


class TimeRange(Struct, frozen=True):
    """The times worth going to: from `start` to `now`, and above all to the `moments`."""

    start: Time
    now: Time
    moments: list[Time]


@reads()
def query(view: View, query: SubjectQuery) -> Page[SubjectSummary]:
    """List the subjects that have beliefs. `containing` is also sought in their names."""
    start, most, text = query.cursor or "", query.limit + 1, query.containing
    called = directory.called(view, text, start, most) if text else {}
    found = directory.subjects(view, start, most, list(called) if text else None)
    shown = found[: query.limit]
    times = _times(view, [record for _name, _count, record in shown])
    summaries = [
        SubjectSummary(name, called.get(name) or directory.name_of(view, name), count, times[last])
        for name, count, last in shown
    ]
    return Page(summaries, found[-1][0] if len(found) > len(shown) else None)


@reads()
def latest(view: View, query: PagedPast) -> Page[ShownBelief]:
    """List beliefs in any status, newest first."""
    page = view.rows(BELIEFS).page(query.cursor, query.limit)
    return Page(standings(view, page.items), page.next_cursor)


@reads()
def slots(view: View, subject: str, query: SlotQuery) -> Page[SlotHistory]:
    """List a subject's beliefs by slot, so that a long history crowds out no other predicate."""
    if query.slot is not None:
        rows = holding(view) if query.only_holding else view.rows(BELIEFS)
        rows.where(subject=subject, slot_key=query.slot)
        own = rows.page(query.cursor, query.limit, order="valid_to")
        return Page(_slots(view, {query.slot: (own.items, False)}), own.next_cursor)
    page = directory.slots(view, subject, query.cursor, query.limit, _BELIEFS_OF_A_SLOT)
    rows = holding(view) if query.only_holding else view.rows(BELIEFS)
    few = rows.at([record for one in page.items if one.is_whole for record in one.records])
    found = {
        key: ([one for one in few if one.position in records], False)
        if is_whole
        else _some_of(view, subject, key, query.only_holding)
        for key, records, is_whole in page.items
    }
    return Page(_slots(view, found), page.next_cursor)


@reads()
def span(view: View) -> TimeRange:
    """Give the time from the first belief, memory, signal or decision in scope until now."""
    firsts = [browsing.first_record(view, one) for one in (BELIEFS, MEMORIES, SIGNALS, DECISIONS)]
    return TimeRange(
        min(_times(view, filter(None, firsts)).values(), default=view.now), view.now, []
    )


@reads()
def span_of(view: View, subject: str) -> TimeRange:
    """Give the latest times at which something was recorded about a subject, oldest first."""
    most = _RECORDS_OF_A_KIND
    records = [
        *view.rows(DECISIONS).where(subject=subject).all(order="decided_at", limit=most),
        *view.rows(RELATIONSHIPS).where(from_subject=subject).rather("newest").all(limit=most),
        *view.rows(RELATIONSHIPS).where(to_subject=subject).all(limit=most),
    ]
    beliefs: list[int] = []
    for key, own, is_whole in islice(directory.unordered_slots(view, subject, most), _SLOTS):
        rows = view.rows(BELIEFS).where(subject=subject, slot_key=key)
        beliefs += own if is_whole else [b.position for b in rows.all(order="valid_to", limit=most)]
    firsts = [*(record.position for record in records), *heapq.nlargest(most, beliefs)]
    positions = log.positions_of(view.connection, view.head.tenant_id, firsts)
    moments = sorted({*_times(view, positions[-_MOMENTS:]).values()})
    start = min(_times(view, sorted([*firsts, *beliefs])[:1]).values(), default=view.now)
    return TimeRange(start, view.now, moments)


def _some_of(view: View, subject: str, key: int, only_holding: bool) -> tuple[list[Belief], bool]:
    """Of a crowded slot, those that hold and then those that end last, and whether it has more."""
    most, found = _BELIEFS_OF_A_SLOT, dict[str, Belief]()
    for rows in [holding(view)] if only_holding else [holding(view), view.rows(BELIEFS)]:
        rows.where(subject=subject, slot_key=key)
        found |= {one.id: one for one in rows.all(order="valid_to", limit=most + 1)}
    return list(found.values())[:most], len(found) > most


def _slots(view: View, found: dict[int, tuple[list[Belief], bool]]) -> list[SlotHistory]:
    every = [one for beliefs, _partial in found.values() for one in beliefs]
    standing = {one.belief.id: one for one in standings(view, every)}
    return [
        SlotHistory(
            key, [standing[one.id] for one in sorted(own, key=lambda one: one.position)], partial
        )
        for key, (own, partial) in found.items()
        if own
    ]


def _times(view: View, positions: Iterable[int]) -> dict[int, Time]:
    stored = log.at(view.connection, view.head.tenant_id, list(positions))
    return {event.position: Time.from_micros(event.recorded_at) for event in stored}
