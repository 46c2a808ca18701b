"""Queries for looking around in the read models. It has no table of its own."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from ledger.domain.validity import FOREVER
from ledger.projections.beliefs import BELIEFS
from ledger.projections.calibration import PROJECTION as CALIBRATION
from ledger.projections.calibration import cells
from ledger.projections.decisions import DECISIONS
from ledger.projections.signals import SIGNALS
from ledger.store.projection import in_target
from ledger.store.records import RecordTable
from ledger.store.rows import read_cursor, write_cursor
from ledger.store.sql import INTEGER, TEXT, Row, one_of
from ledger.store.view import View
from ledger.wire.common import Page
from ledger.wire.decisions import Decision

_COUNT = sa.func.count()
_FROM = sa.bindparam("from_name", type_=TEXT)
_SUBJECT, _USER = BELIEFS.c.subject, SIGNALS.c.user_id
_SUBJECT_FROM, _USER_FROM = _SUBJECT >= _FROM, _USER >= _FROM
_SUBJECT_LIKE = _SUBJECT.ilike(sa.bindparam("pattern", type_=TEXT), escape="/")
_NEWEST_BELIEF = sa.func.max(BELIEFS.c.record)

assert DECISIONS.link_table is not None
_links = DECISIONS.link_table
_CITING = sa.select(_links.c.record).where(
    in_target(_links),
    one_of(_links.c.target, "cited"),
    _links.c.relation == sa.literal_column("'cites'"),
)
_STEP_RECORDS = 500


def subjects(view: View, containing: str | None, start: str, limit: int) -> list[Row]:
    """Name, number of beliefs and newest record, by name. The case of A to Z does not matter."""
    rows = view.rows(BELIEFS).filter(_SUBJECT_FROM, from_name=start)
    if containing is not None:
        literal = containing.translate({ord(one): f"/{one}" for one in "/%_"})
        rows.filter(_SUBJECT_LIKE, pattern=f"%{literal}%")
    by_name = (_SUBJECT,)
    return rows.values(
        *(_SUBJECT, _COUNT, _NEWEST_BELIEF),
        group_by=by_name,
        order_by=by_name,
        limit=limit,
        along="subject",
    )


def users_with_signals(view: View, start: str, limit: int) -> list[Row]:
    """Name and number of signals, by name."""
    rows = view.rows(SIGNALS).filter(_USER_FROM, from_name=start)
    return rows.values(
        _USER, _COUNT, group_by=(_USER,), order_by=(_USER,), limit=limit, along="user_id"
    )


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
