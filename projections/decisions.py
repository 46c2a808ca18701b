"""The decisions and outcomes of the calibration read model."""

from collections.abc import Iterable

from ledger.domain import decision_events as events
from ledger.domain.decisions import verdict_of
from ledger.domain.values import millionths
from ledger.store.records import RecordTable, Relation
from ledger.store.schema import optional, required
from ledger.store.sheet import Lookup
from ledger.store.sql import TEXT, Row
from ledger.wire.decisions import Decision, Outcome


def _decision_values(decision: Decision) -> Row:
    verdicts = (verdict_of(decision, in_user_scope=scoped) for scoped in (False, True))
    return (
        decision.id,
        decision.question,
        decision.policy,
        decision.subject,
        decision.decided_at.micros,
        millionths(decision.confidence),
        *(None if verdict is None else int(verdict.correct) for verdict in verdicts),
    )


def _decision_links(decision: Decision) -> Iterable[tuple[str, Relation]]:
    yield from ((cited, "cites") for cited in decision.evidence)
    for verdict in filter(None, (decision.verdict, decision.user_verdict)):
        yield verdict.outcome_id, "quotes"


def _outcome_values(outcome: Outcome) -> Row:
    return (
        outcome.id,
        outcome.decision_id,
        outcome.question,
        outcome.policy,
        outcome.subject,
        outcome.observed_at.micros,
    )


def _outcome_links(outcome: Outcome) -> Iterable[tuple[str, Relation]]:
    return [(outcome.decision_id, "quotes")] if outcome.matched else []


DECISIONS = RecordTable(
    kind="decision",
    name="decisions",
    state=Decision,
    prefix=None,
    events=[events.DecisionRecorded, events.DecisionResolved],
    evolve=events.evolve_decision,
    columns=[
        required("id", TEXT),
        required("question", TEXT),
        required("policy", TEXT),
        optional("subject", TEXT),
        required("decided_at"),
        required("confidence_millionths"),
        optional("correct"),
        optional("correct_for_user"),
    ],
    values=_decision_values,
    indexes={
        "id": ("id", "until"),
        "subject": ("subject", "decided_at"),
        "time": ("decided_at", "record"),
    },
    subjects=["subject"],
    links=_decision_links,
)
OUTCOMES = RecordTable(
    kind="outcome",
    name="outcomes",
    state=Outcome,
    prefix=None,
    events=[events.OutcomeRecorded, events.OutcomeMatched],
    evolve=events.evolve_outcome,
    columns=[
        required("id", TEXT),
        required("decision_id", TEXT),
        optional("question", TEXT),
        optional("policy", TEXT),
        optional("subject", TEXT),
        required("observed_at"),
    ],
    values=_outcome_values,
    indexes={
        "id": ("id", "until"),
        "decision": ("decision_id", "until"),
        "time": ("observed_at", "record"),
    },
    links=_outcome_links,
)

OF_DECISION = Lookup(OUTCOMES, "decision", "decision_id")
