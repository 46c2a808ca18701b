"""Calibration: running sums per question, policy and hundredth of confidence.

Each decision is summed once for the whole tenant and once for its user, so reading takes the same
time however many decisions there are.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from ledger.domain.calibration import CELL_MILLIONTHS, Tally, tally_of, total
from ledger.domain.decisions import verdict_of
from ledger.domain.validity import FOREVER
from ledger.domain.values import millionths
from ledger.projections.decisions import DECISIONS, OUTCOMES
from ledger.store.projection import Batch, Projection, Target, in_target
from ledger.store.schema import key, metadata, required
from ledger.store.sql import TEXT, Row, number, one_of
from ledger.store.view import View
from ledger.wire.common import Record
from ledger.wire.decisions import Decision

_EVERYONE = _NO_AGENT = ""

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


class Cell(NamedTuple):
    question: str
    policy: str
    hundredth: int
    tally: Tally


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
    version=1,
    records=[DECISIONS, OUTCOMES],
    tables=[cells],
    project=_project,
    forget=_forget,
)


def read_cells(
    view: View, *, question: str | None, policy: str | None, user_id: str | None
) -> list[Cell]:
    """What the view sees. A place in the grid may come more than once."""
    scope = view.scope
    if view.is_past or user_id not in (None, scope.user_id):
        return _from_decisions(view, question, policy, user_id)
    rows = view.target(PROJECTION).run(
        _select(question is not None, policy is not None, scope.agent_id is not None),
        audience=scope.user_id or _EVERYONE,
        question=question,
        policy=policy,
        agent=scope.agent_id,
    )
    return [Cell(row[0], row[1], row[2], Tally._make(row[3:])) for row in rows]


@cache
def _select(by_question: bool, by_policy: bool, by_agent: bool) -> sa.Select[Any]:
    c = cells.c
    conditions = [
        (by_question, c.question == sa.bindparam("question")),
        (by_policy, c.policy == sa.bindparam("policy")),
        (by_agent, sa.or_(c.agent_id == _NO_AGENT, c.agent_id == sa.bindparam("agent"))),
    ]
    return sa.select(c.question, c.policy, c.cell, *(c[name] for name in Tally._fields)).where(
        in_target(cells),
        c.audience == sa.bindparam("audience"),
        *(condition for used, condition in conditions if used),
    )


_COUNT = sa.func.count()


def _from_decisions(
    view: View, question: str | None, policy: str | None, user_id: str | None
) -> list[Cell]:
    """The sums are only for now and for whole scopes. This takes time with the decisions."""
    c = DECISIONS.c
    correct = c.correct if view.scope.user_id is None else c.correct_for_user
    group = (c.question, c.policy, c.confidence_millionths, correct)
    rows = view.rows(DECISIONS).where(question=question, policy=policy, user_id=user_id)
    return [
        Cell(asked, by, confidence // CELL_MILLIONTHS, tally_of(confidence, right).times(count))
        for asked, by, confidence, right, count in rows.values(*group, _COUNT, group_by=group)
    ]
