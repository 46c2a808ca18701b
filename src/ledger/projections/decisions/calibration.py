"""Calibration: running sums per question, policy and hundredth of confidence.

Each decision is summed once for the whole tenant and once for its user, so reading takes the same
time however many decisions there are.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa

from ledger.domain.core.validity import FOREVER
from ledger.domain.core.values import millionths
from ledger.domain.decisions.calibration import (
    CELL_MILLIONTHS,
    Grid,
    Tally,
    start_of,
    tally_of,
    total,
)
from ledger.domain.decisions.decisions import verdict_of
from ledger.projections.core.periods import rounded_down, stretches
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES, correct_column
from ledger.store.db.schema import key, metadata, required
from ledger.store.db.sql import INTEGER, TEXT, Row, number, one_of
from ledger.store.models.projection import Batch, Projection, Target, in_target
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire.calibration import CalibrationQuery, CalibrationSeriesQuery
from ledger.wire.common import Record
from ledger.wire.decisions import Decision
from ledger.wire.time import DAY, Time, micros_of

_Label = TypeVar("_Label")

_EVERYONE = _NO_AGENT = ""
_VERDICTS_PER_READ = 50_000
_MOST_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}

cells = sa.Table(
    "calibration_cells",
    metadata,
    key("tenant_id"),
    key("generation"),
    key("audience", TEXT),
    key("question", TEXT),
    key("policy", TEXT),
    key("agent_id", TEXT),
    key("cell"),
    *map(required, Tally._fields),
)


def _project(batch: Batch) -> None:
    steps = batch.steps(DECISIONS)
    changes = [(step.after, 1) for step in steps]
    changes += [(step.before, -1) for step in steps if step.before is not None]
    batch.pending.sums[cells] += _rows(batch.target, changes)


def _forget(target: Target, records: Sequence[Record]) -> None:
    erased = [record.position for record in records if isinstance(record, Decision)]
    if not erased:
        return
    # A generation under construction may hold an earlier version than the one that is served.
    held = sa.select(DECISIONS.c.state).where(
        *DECISIONS.within("record"),
        one_of(DECISIONS.c.record, "erased"),
        DECISIONS.c.until == number(FOREVER),
    )
    decisions = [DECISIONS.decode(state) for (state,) in target.run(held, erased=erased)]
    if decisions:
        target.connection.upsert(cells, _rows(target, [(one, -1) for one in decisions]), add=True)
        # Only in a retired generation, which is partly swept, can a count fall below zero.
        target.run(sa.delete(cells).where(in_target(cells), cells.c.decisions <= 0))


def _rows(target: Target, changes: Iterable[tuple[Decision, int]]) -> list[Row]:
    tallies: dict[Row, list[Tally]] = defaultdict(list)
    for decision, sign in changes:
        confidence = millionths(decision.confidence)
        cell = (decision.question, decision.policy, decision.agent_id or _NO_AGENT)
        for audience in {_EVERYONE, decision.user_id or _EVERYONE}:
            verdict = verdict_of(decision, in_user_scope=audience != _EVERYONE)
            tally = tally_of(confidence, verdict.correct if verdict else None)
            tallies[audience, *cell, confidence // CELL_MILLIONTHS].append(tally.times(sign))
    return [(*target[1:], *place, *total(parts)) for place, parts in tallies.items()]


PROJECTION = Projection(
    "calibration",
    version=2,
    records=[DECISIONS, OUTCOMES],
    tables=[cells],
    project=_project,
    forget=_forget,
)


def by_question(view: View, query: CalibrationQuery, width: int = 1) -> dict[str, Grid]:
    """The running sums are for now, all time and whole scopes. The rest reads the decisions.

    Each run of `width` cells may come summed into its first.
    """
    scope, is_bounded = view.scope, query.from_ is not None or query.to is not None
    if view.is_past or is_bounded or query.user_id not in (None, scope.user_id):
        return _grids(_tallies(view, _decisions(view, query), DECISIONS.c.question))
    narrowed = (query.question is not None, query.policy is not None, scope.agent_id is not None)
    rows = view.target(PROJECTION).run(
        _select(*narrowed, width),
        audience=scope.user_id or _EVERYONE,
        question=query.question,
        policy=query.policy,
        agent=scope.agent_id,
    )
    return _grids((row[0], row[1], Tally._make(row[2:])) for row in rows)


def verdicts_after(
    view: View, query: CalibrationQuery, position: int, earlier: int
) -> Iterator[tuple[str, int, int, bool]]:
    """The question, position, cell and result of each later verdict, in the order recorded.

    earlier: how many came before. It reads the tenant's later ones or all of a user's, as is less.
    """
    c, decisions = DECISIONS.c, _decisions(view, query)
    if view.position - position <= earlier:
        decisions.through("resolution")
    columns = (c.question, c.resolved_position, c.confidence_millionths)
    while page := (
        decisions.copy()
        .between("resolved_position", position + 1, None)
        .values(
            *columns,
            c[correct_column(view.scope)],
            order_by=(c.resolved_position,),
            limit=_VERDICTS_PER_READ,
            along="resolved_position",
        )
    ):
        for question, position, confidence, correct in page:
            if correct is not None:
                yield question, position, confidence // CELL_MILLIONTHS, bool(correct)


def by_period(
    view: View, query: CalibrationSeriesQuery, before: int | None
) -> tuple[dict[Time, Grid], bool]:
    """The newest `limit` periods that have decisions, and whether there are older ones."""

    def decisions(since: int | None) -> Rows[Decision]:
        return _decisions(view, query).between("decided_at", since, before)

    period_of: dict[int, Time] = {}
    page_days = _MOST_DAYS[query.bucket] * (query.limit + 1)
    for stretch in stretches(decisions(None), "decided_at", DAY, page_days):
        for (day,) in stretch.values(_DAY, group_by=(_DAY,), along="decided_at"):
            period_of[day] = start_of(query.bucket, Time.from_micros(day))
        if len(set(period_of.values())) > query.limit:
            break
    starts = sorted(set(period_of.values()), reverse=True)
    shown = starts[: query.limit]
    tallies = _tallies(view, decisions(shown[-1].micros), _DAY, "decided_at") if shown else ()
    grids = _grids((period_of[day], cell, tally) for day, cell, tally in tallies)
    return {start: grids[start] for start in shown}, len(starts) > len(shown)


@cache
def _select(of_question: bool, of_policy: bool, of_agent: bool, width: int) -> sa.Select[Any]:
    c = cells.c
    conditions = [
        (of_question, c.question == sa.bindparam("question")),
        (of_policy, c.policy == sa.bindparam("policy")),
        (of_agent, sa.or_(c.agent_id == _NO_AGENT, c.agent_id == sa.bindparam("agent"))),
    ]
    group = (c.question, rounded_down(c.cell, width))
    return (
        sa.select(*group, *(sa.cast(sa.func.sum(c[name]), INTEGER) for name in Tally._fields))
        .where(
            in_target(cells),
            c.audience == sa.bindparam("audience"),
            *(condition for used, condition in conditions if used),
        )
        .group_by(*group)
    )


_COUNT = sa.func.count()
_DAY = rounded_down(DECISIONS.c.decided_at, DAY)


def _decisions(view: View, query: CalibrationQuery) -> Rows[Decision]:
    rows = view.rows(DECISIONS)
    rows.where(question=query.question, policy=query.policy, user_id=query.user_id)
    return rows.between("decided_at", micros_of(query.from_), micros_of(query.to))


def _tallies(
    view: View, decisions: Rows[Decision], label: sa.ColumnElement[_Label], along: str = "record"
) -> Iterator[tuple[_Label, int, Tally]]:
    c = DECISIONS.c
    group = (label, c.confidence_millionths, c[correct_column(view.scope)])
    found = decisions.values(*group, _COUNT, group_by=group, along=along)
    for name, confidence, right, count in found:
        yield name, confidence // CELL_MILLIONTHS, tally_of(confidence, right).times(count)


def _grids(tallies: Iterable[tuple[_Label, int, Tally]]) -> dict[_Label, Grid]:
    parts: dict[_Label, dict[int, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for label, cell, tally in tallies:
        parts[label][cell].append(tally)
    return {
        label: {cell: total(some) for cell, some in grid.items()} for label, grid in parts.items()
    }
