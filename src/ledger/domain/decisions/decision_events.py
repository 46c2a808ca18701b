"""What can happen to a decision or an outcome, and the state that follows."""

from msgspec import field
from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.wire.common import Json
from ledger.wire.decisions import Decision, Outcome, Verdict
from ledger.wire.time import Time


class DecisionRecorded(Event, kw_only=True):
    TYPE = "decision.recorded"
    STARTS_RECORD = True

    question: str
    choice: Json
    confidence: float
    policy: str
    decided_at: Time
    seen_position: int
    seen_position_inferred: bool = False
    evidence: tuple[str, ...] = ()
    subject: str | None = None
    automated: bool = False
    reflex_version: str | None = None
    scope: Json = None
    metadata: dict[str, Json] = field(default_factory=dict)
    trace_id: str | None = None
    rationale: str | None = None
    alternatives: tuple[Json, ...] = ()


class DecisionResolved(Event, kw_only=True):
    """The event that settles which outcome counts for a decision.

    This outcome now counts; if it is `user_bound`, only in that user's scope.
    """

    TYPE = "decision.resolved"

    outcome_id: str
    correct: bool
    user_bound: bool = False


class OutcomeRecorded(Event, kw_only=True):
    TYPE = "outcome.recorded"
    STARTS_RECORD = True

    decision_id: str
    observed_at: Time
    correct: bool | None = None
    actual: Json = None
    user_bound: bool = False


class OutcomeMatched(Event, kw_only=True):
    """The outcome met its decision, and from now on has that decision's owner."""

    TYPE = "outcome.matched"

    correct: bool
    question: str
    policy: str
    subject: str | None = None


def evolve_decision(decision: Decision | None, entry: Entry) -> Decision:
    event = entry.event
    if isinstance(event, DecisionRecorded):
        return Decision(
            **entry.record_fields(),
            question=event.question,
            choice=event.choice,
            confidence=event.confidence,
            policy=event.policy,
            decided_at=event.decided_at,
            evidence=event.evidence,
            seen_position=event.seen_position,
            seen_position_inferred=event.seen_position_inferred,
            subject=event.subject,
            automated=event.automated,
            reflex_version=event.reflex_version,
            scope=event.scope,
            metadata=event.metadata,
            trace_id=event.trace_id,
            rationale=event.rationale,
            alternatives=event.alternatives,
        )
    assert decision is not None and isinstance(event, DecisionResolved)
    verdict = Verdict(event.outcome_id, event.correct)
    if event.user_bound:
        standing = decision.resolved_position if decision.verdict else None
        return replace(decision, user_verdict=verdict, resolved_position=standing or entry.position)
    return replace(decision, verdict=verdict, resolved_position=entry.position)


def evolve_outcome(outcome: Outcome | None, entry: Entry) -> Outcome:
    event = entry.event
    if isinstance(event, OutcomeRecorded):
        return Outcome(
            **entry.record_fields(),
            decision_id=event.decision_id,
            correct=event.correct,
            actual=event.actual,
            compared=event.correct is None,
            observed_at=event.observed_at,
            user_bound=event.user_bound,
        )
    assert outcome is not None and isinstance(event, OutcomeMatched)
    return replace(
        outcome,
        matched=True,
        user_id=event.owner.user_id,
        agent_id=event.owner.agent_id,
        correct=event.correct,
        question=event.question,
        policy=event.policy,
        subject=event.subject,
    )
