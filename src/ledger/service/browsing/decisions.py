"""Find decisions, set what was known then beside what is known now, and compare policies."""

from functools import partial
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from ledger.domain.decisions import calibration
from ledger.projections.beliefs.beliefs import BELIEFS, holding
from ledger.projections.browsing import browsing
from ledger.projections.decisions.calibration import by_question
from ledger.service.audit import hindsight
from ledger.service.browsing.pairs import Pair, pair_of
from ledger.service.core.changes import changed_fields
from ledger.service.decisions import reflex
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, as_asked
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads
from ledger.store.models.presenting import present, present_all
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.calibration import Calibration, CalibrationBand, CalibrationQuery, CurveQuery
from ledger.wire.common import Name, Page, Past, Text
from ledger.wire.hindsight import DecisionReplay, Evidence
from ledger.wire.reflex import ReflexQuery, ReflexThreshold
from ledger.wire.time import Time

MOST_BELIEFS = 50
_PAGE_POLICIES = 6
_MOST_QUESTIONS = 200

AccuracyTarget = Annotated[float, Meta(gt=0, le=0.999999)]


class PolicyQuery(Past, kw_only=True):
    """The query for a question's policies.

    Without `question`, it is the one with the most decisions.
    """

    question: Name | None = None
    policy: Name | None = None
    target: AccuracyTarget
    cursor: Text | None = None


class ThenAndNow(Struct, frozen=True):
    """A decision with what was known then and is known today.

    `uncited` held about the subject then, and `learnt` is new since. `partial`: not all do.
    """

    replay: DecisionReplay
    known_at: Time
    cited: list[Pair]
    uncited: list[Pair]
    learnt: list[Belief]
    partial: bool


class PolicyScores(Struct, frozen=True):
    policy: str
    calibration: Calibration
    reflex: ReflexThreshold
    bands: list[CalibrationBand]


class Policies(Struct, frozen=True):
    """The scores of the policies that answer one question.

    It has the `questions` with the most decisions, and lists the policies by that too.
    """

    question: str | None
    questions: list[str]
    scores: Page[PolicyScores]


@reads()
def then_and_now(view: View, decision_id: str, _query: Past) -> ThenAndNow:
    """Pair each thing that a decision could rest on with what has become of it."""
    replay = hindsight.replayed(view, decision_id, None, MOST_BELIEFS + 1)
    decision, held = replay.decision, replay.beliefs[:MOST_BELIEFS]
    then = view.at_position(replay.position)
    decided_at = max(then.now, decision.decided_at)  # The agent's clock may be behind.
    others = [_since(view, one) for one in held if one.id not in decision.evidence]
    cited = [pair_of(then, view, one, decided_at) for one in replay.evidence]
    uncited = [pair_of(then, view, one, decided_at) for one in others]
    later: list[Belief] = []
    if decision.subject is not None:
        rows = holding(view).where(subject=decision.subject)
        later = rows.between("record", replay.position + 1, None).all(limit=MOST_BELIEFS + 1)
    shown = {*decision.evidence, *(one.id for pair in cited + uncited for one in pair.instead)}
    return ThenAndNow(
        replay,
        decided_at if decision.seen_position_inferred else then.now,
        cited,
        uncited,
        present_all(view, BELIEFS, [one for one in later[:MOST_BELIEFS] if one.id not in shown]),
        partial=max(len(replay.beliefs), len(later)) > MOST_BELIEFS,
    )


@task()
def policies(ledger: Ledger, caller: Caller, query: PolicyQuery) -> Reply[Policies]:
    """Measure each policy that has answered a question, by name."""
    with ledger.view(caller) as now:
        view = as_asked(now, query)
        questions = browsing.labels(view, "question", None, _MOST_QUESTIONS)
        question = query.question or next(iter(questions), None)
        if question is None:
            return Reply(Policies(None, [], Page([], None)), view.position)
        busiest = partial(browsing.labels, view, "policy", question)
        names = browsing.counted_page(busiest, query.cursor, _PAGE_POLICIES)
        if query.policy is not None:
            names = Page([query.policy], None)
        grids = {
            name: grid
            for name in sorted(names.items)
            for grid in by_question(view, CalibrationQuery(question=question, policy=name)).values()
        }
    asked = ReflexQuery(target=query.target, as_of=query.as_of, as_of_position=query.as_of_position)
    scores = []
    for name, grid in grids.items():
        thresholds = ledger.run(caller, reflex.policy, replace(asked, policy=name)).value.thresholds
        if question in thresholds:
            of_policy = replace(CurveQuery(question=question, **asdict(asked)), policy=name)
            bands = ledger.run(caller, reflex.curve, of_policy).value
            measured = calibration.calibration(grid, 10)
            scores.append(PolicyScores(name, measured, thresholds[question], bands))
    page = Page(scores, names.next_cursor)
    return Reply(Policies(question, sorted({*questions, question}), page), view.position)


def _since(view: View, then: Belief) -> Evidence:
    now = present(view, BELIEFS, view.get(BELIEFS, then.id))
    return Evidence(then.id, BELIEFS.kind, then, now, changed_fields(then, now))
