"""The rules for recording decisions and outcomes, and for which outcome counts."""

from msgspec import UNSET
from msgspec.structs import asdict

from ledger.domain.core.events import Event
from ledger.domain.core.scope import Owner, Scope, owner_of
from ledger.domain.core.values import MILLION, millionths, same
from ledger.domain.decisions.decision_events import (
    DecisionRecorded,
    DecisionResolved,
    OutcomeMatched,
    OutcomeRecorded,
)
from ledger.domain.decisions.near_misses import doubt_about, require_comparable
from ledger.wire.common import Json, Record
from ledger.wire.decisions import Decision, NewDecision, NewOutcome, Outcome, Verdict
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.time import Time

BASELINE_POLICY = "baseline/v1"

_OWNERSHIP = ("user_id", "agent_id", "shared")


def record_decision(
    command: NewDecision, owner: Owner, now: Time, last_position: int, trace_id: str | None
) -> DecisionRecorded:
    """`last_position` is the head if the command gives a position, else the last at its time."""
    seen = command.seen_position
    if seen is not None and seen > last_position:
        raise ValidationError(f"is past the head, {last_position}", field="seen_position")
    return DecisionRecorded(
        id=command.id,
        owner=owner,
        question=command.question,
        choice=command.choice,
        confidence=_six_decimals(command.confidence),
        policy=command.policy or BASELINE_POLICY,
        decided_at=command.decided_at or now,
        seen_position=last_position if seen is None else seen,
        seen_position_inferred=seen is None,
        evidence=tuple(command.evidence or ()),
        subject=command.subject,
        automated=bool(command.automated),
        reflex_version=command.reflex_version,
        scope=command.scope,
        metadata=command.metadata or {},
        rationale=command.rationale,
        alternatives=tuple(command.alternatives or ()),
        trace_id=command.trace_id or trace_id,
    )


def id_of(command: NewDecision | NewOutcome) -> str:
    assert command.id is not None, "an outcome is given its id before it is judged"
    return command.id


def record_outcome(
    command: NewOutcome, owner: Owner, now: Time, *, user_bound: bool
) -> OutcomeRecorded:
    return OutcomeRecorded(
        id=id_of(command),
        owner=owner,
        decision_id=command.decision_id,
        observed_at=command.observed_at or now,
        correct=command.correct,
        actual=None if command.actual is UNSET else command.actual,
        user_bound=user_bound,
    )


def require_one_answer(command: NewOutcome) -> None:
    """Clients often send the unused one as null, so a null `actual` beside `correct` is absent."""
    if command.correct is None:
        given = command.actual is not UNSET
    else:
        given = command.actual is UNSET or command.actual is None
    if not given:
        raise ValidationError("give exactly one of `correct` and `actual`", field="correct")


def require_fit(command: NewOutcome, decision: Decision) -> None:
    """An outcome names its decision's user or none, and is clearly right or clearly wrong."""
    if command.user_id not in (None, decision.user_id):
        raise ConflictError(f"the decision {decision.id} is not this user's", field="user_id")
    if command.correct is None:
        require_comparable(command.actual, decision.choice)


def match(outcome: Outcome, decision: Decision, standing: Outcome | None) -> list[Event]:
    """An outcome counts only if its writer could see the decision, and it fits.

    One that came first and does not fit stays unmatched. Refusing the decision would lose it.
    `standing` gave the verdict that this one would replace.
    """
    writer = Scope(outcome.written_by.user_id, outcome.written_by.agent_id)
    if outcome.matched or not writer.sees(decision):
        return []
    if outcome.user_id not in (None, decision.user_id):
        return []
    if outcome.compared and doubt_about(outcome.actual, decision.choice):
        return []
    correct = same(outcome.actual, decision.choice) if outcome.correct is None else outcome.correct
    owner = owner_of(decision)
    matched = OutcomeMatched(
        id=outcome.id,
        owner=owner,
        correct=correct,
        question=decision.question,
        policy=decision.policy,
        subject=decision.subject,
    )
    if standing is not None and _is_stale(outcome, standing):
        return [matched]
    return [
        matched,
        DecisionResolved(
            id=decision.id,
            owner=owner,
            outcome_id=outcome.id,
            correct=correct,
            user_bound=outcome.user_bound,
        ),
    ]


def _is_stale(outcome: Outcome, standing: Outcome) -> bool:
    """One that gives no time corrects any other, even one that was dated ahead by mistake."""
    is_dated = outcome.observed_at != outcome.recorded_at
    return is_dated and outcome.observed_at < standing.observed_at


def verdict_of(decision: Decision, *, in_user_scope: bool) -> Verdict | None:
    """A user's own outcome counts only for that user, and never overrides an unbound one."""
    return decision.verdict or (decision.user_verdict if in_user_scope else None)


def counts(outcome: Outcome, scope: Scope) -> bool:
    """Whether it can be a verdict in this scope."""
    return outcome.matched and (scope.user_id is not None or not outcome.user_bound)


def require_repeat(command: NewDecision | NewOutcome, known: Record, scope: Scope) -> None:
    """A known id may come again only with the same supplied fields."""
    kind = Decision if isinstance(command, NewDecision) else Outcome
    if not isinstance(known, kind) or not scope.sees(known):
        raise ConflictError(f"{command.id} is already the id of another record", field="id")
    for name, (given, held) in _supplied(command, known).items():
        if not _equal(given, held):
            raise ConflictError(f"{command.id} is already recorded with another value", field=name)


def _supplied(command: NewDecision | NewOutcome, known: Record) -> dict[str, tuple[Json, Json]]:
    """Each field that the command gives, beside the record's. Null is a choice or an answer."""
    pairs = {
        name: (given, getattr(known, name))
        for name, given in asdict(command).items()
        if given is not None and name not in _OWNERSHIP
    }
    if isinstance(command, NewOutcome):
        # Its owner is its decision's, and its `correct` may have been worked out from `actual`.
        assert isinstance(known, Outcome)
        actual = known.actual if known.compared else UNSET
        return pairs | {"actual": (command.actual if command.correct is None else UNSET, actual)}
    assert isinstance(known, Decision)
    pairs["choice"] = command.choice, known.choice
    pairs["confidence"] = _six_decimals(command.confidence), known.confidence
    if command.user_id is not None:
        pairs["user_id"] = command.user_id, known.user_id
    if command.shared:
        pairs["shared"] = None, known.agent_id
    elif command.agent_id is not None:
        pairs["agent_id"] = command.agent_id, known.agent_id
    return pairs


def _equal(given: Json, known: Json) -> bool:
    if isinstance(given, Time) or given is UNSET or known is UNSET:
        return bool(given == known)
    return same(given, known)


def _six_decimals(confidence: float) -> float:
    return millionths(confidence) / MILLION
