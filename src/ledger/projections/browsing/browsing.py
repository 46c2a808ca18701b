"""Queries for looking around in the read models. It has no table of its own."""

import heapq
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa

from ledger.domain.core.validity import FOREVER
from ledger.projections.beliefs.beliefs import BELIEFS, known_of
from ledger.projections.decisions.calibration import PROJECTION as CALIBRATION
from ledger.projections.decisions.calibration import cells
from ledger.projections.decisions.decisions import DECISIONS
from ledger.projections.intake.intake import INTAKE
from ledger.projections.memories.memories import MEMORIES, active
from ledger.store.db.sql import INTEGER, TEXT, one_of
from ledger.store.models.projection import in_target
from ledger.store.models.records import R, RecordTable
from ledger.store.models.rows import Rows, read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Page
from ledger.wire.decisions import Decision
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory

T = TypeVar("T")

STRETCH_RECORDS = 5000
"""No index finds these few among a user's many, so one page looks through no more than this."""

_OF_ANOTHER = BELIEFS.c.subject != sa.bindparam("own", type_=TEXT)
_THREAD, _LAST_TURN = MEMORIES.c.thread, sa.func.max(MEMORIES.c.record)
_IN_A_THREAD, _IN_NO_THREAD, _LATEST = _THREAD.is_not(None), _THREAD.is_(None), _LAST_TURN.desc()

assert DECISIONS.link_table is not None
_links = DECISIONS.link_table
_CITING = sa.select(_links.c.record).where(
    in_target(_links),
    one_of(_links.c.target, "cited"),
    _links.c.relation == sa.literal_column("'cites'"),
)
_STEP_RECORDS = 500


def counted_page(first: Callable[[int], list[T]], cursor: str | None, limit: int) -> Page[T]:
    """A page of a list that has no key to go on from. `first` gives so many from its start."""
    start = max(read_cursor(cursor)[0], 0) if cursor else 0
    found, end = first(start + limit + 1), start + limit
    return Page(found[start:end], write_cursor(end) if len(found) > end else None)


def derived_from(view: View, ids: Sequence[str], limit: int) -> list[Belief]:
    """The newest beliefs that name, or once named, any of these as a source."""
    return heapq.nlargest(limit, _derived(view, BELIEFS, ids), key=lambda one: one.position)


def proposed_from(view: View, ids: Sequence[str]) -> list[IntakeItem]:
    """The intake items that name any of these as a source, oldest first."""
    return sorted(_derived(view, INTAKE, ids), key=lambda one: one.position)


def _derived(view: View, table: RecordTable[R], ids: Sequence[str]) -> list[R]:
    target = view.target(view.catalog.projection_of[table])
    linked = target.run(_select_derived(table), sources=list(ids))
    return view.rows(table).at([record for (record,) in linked])


@cache
def _select_derived(table: RecordTable[Any]) -> sa.Select[Any]:
    links = table.link_table
    assert links is not None
    return sa.select(links.c.record).where(
        in_target(links),
        one_of(links.c.target, "sources"),
        links.c.relation == sa.literal_column("'derives'"),
    )


def about_others(
    view: View, user_id: str, own: str, cursor: str | None, limit: int
) -> Page[Belief]:
    """A user's beliefs that hold of any subject but their `own`, newest first."""
    rows = known_of(view, user_id).filter(_OF_ANOTHER, own=own)
    return _in_stretch(rows, _stretch(view, BELIEFS, user_id, cursor), limit)


def outside_threads(view: View, user_id: str, cursor: str | None, limit: int) -> Page[Memory]:
    rows = active(view).where(user_id=user_id).filter(_IN_NO_THREAD)
    return _in_stretch(rows, _stretch(view, MEMORIES, user_id, cursor), limit)


def last_turns(view: View, user_id: str, cursor: str | None, limit: int) -> Page[Memory]:
    """The last turn of each of a user's threads, newest first."""
    start, end = _stretch(view, MEMORIES, user_id, cursor)
    rows = active(view).where(user_id=user_id).filter(_IN_A_THREAD).between("record", start, end)
    latest = rows.values(_LAST_TURN, group_by=(_THREAD,), order_by=(_LATEST,), limit=limit + 1)
    turns = view.rows(MEMORIES).at([record for (record,) in latest])
    page = _page(sorted(turns, key=lambda one: -one.position), start, limit)

    def was_listed(turn: Memory) -> bool:
        own = active(view).where(user_id=user_id, thread=turn.thread)
        return cursor is not None and own.between("record", end, None).first() is not None

    return Page([one for one in page.items if not was_listed(one)], page.next_cursor)


def _stretch(
    view: View, table: RecordTable[Any], user_id: str, cursor: str | None
) -> tuple[int | None, int]:
    """Where a user's next stretch of records starts and ends. The last has no start."""
    end = read_cursor(cursor)[0] if cursor else view.position + 1
    rows = view.rows(table).where(user_id=user_id).between("record", None, end)
    found = rows.values(table.c.record, order_by=_newest_first(table), limit=STRETCH_RECORDS + 1)
    return (found[-2][0] if len(found) > STRETCH_RECORDS else None), end


@cache
def _newest_first(table: RecordTable[Any]) -> tuple[sa.ColumnElement[Any], ...]:
    return (table.c.record.desc(),)


def _in_stretch(rows: Rows[R], stretch: tuple[int | None, int], limit: int) -> Page[R]:
    return _page(rows.between("record", *stretch).all(limit=limit + 1), stretch[0], limit)


def _page(found: list[R], start: int | None, limit: int) -> Page[R]:
    following = found[limit - 1].position if len(found) > limit else start
    return Page(found[:limit], None if following is None else write_cursor(following))


def first_record(view: View, table: RecordTable[Any]) -> int | None:
    found = view.rows(table).values(table.c.record, order_by=(table.c.record,), limit=1)
    return found[0][0] if found else None


def citing(view: View, ids: Sequence[str], cursor: str | None, limit: int) -> Page[Decision]:
    """Not as a join: with stale statistics, PostgreSQL would search the links for each decision."""
    below = read_cursor(cursor)[0] if cursor else FOREVER
    linked = view.target(CALIBRATION).run(_CITING, cited=list(ids))
    records = sorted({record for (record,) in linked if record < below}, reverse=True)
    found: list[Decision] = []
    for start in range(0, len(records), _STEP_RECORDS):
        step = records[start : start + _STEP_RECORDS]
        rows = view.rows(DECISIONS).among("record", step).between("record", step[-1], step[0] + 1)
        found += rows.all(limit=limit + 1)
        if len(found) > limit:
            return Page(found[:limit], write_cursor(found[limit - 1].position))
    return Page(found, None)


def labels(view: View, name: str, question: str | None, limit: int) -> list[str]:
    """The questions or the policies with the most decisions, from today's running sums."""
    scope = view.scope
    rows = view.target(CALIBRATION).run(
        _select_labels(name, question is not None, scope.agent_id is not None),
        audience=scope.user_id or "",
        question=question,
        agents=["", scope.agent_id],
        row_limit=limit,
    )
    return [label for (label,) in rows]


@cache
def _select_labels(name: str, of_question: bool, of_agent: bool) -> sa.Select[Any]:
    c = cells.c
    return (
        sa.select(c[name])
        .where(
            in_target(cells),
            c.audience == sa.bindparam("audience"),
            *([c.question == sa.bindparam("question")] if of_question else []),
            *([one_of(c.agent_id, "agents")] if of_agent else []),
        )
        .group_by(c[name])
        .order_by(sa.func.sum(c.decisions).desc(), c[name])
        .limit(sa.bindparam("row_limit", type_=INTEGER))
    )
