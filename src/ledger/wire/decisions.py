"""Decisions, and what they turned out to be."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from ledger.wire.common import Fraction, Id, Json, Limit, Name, Owned, Past, Position, Record, Text
from ledger.wire.time import Time

TraceId = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}(?!\n)$")]


class NewDecision(Owned, kw_only=True):
    """A decision, to be recorded.

    `confidence` is the chance that `choice` is right. `scope` is the caller's own label.

    A left-out `trace_id` is that of the request's `traceparent`.
    """

    id: Id
    question: Name
    choice: Json
    confidence: Fraction
    policy: Name | None = None
    decided_at: Time | None = None
    evidence: list[Id] | None = None
    seen_position: Position | None = None
    subject: Name | None = None
    automated: bool | None = None
    reflex_version: Name | None = None
    scope: Json = None
    metadata: dict[str, Json] | None = None
    rationale: Text | None = None
    alternatives: list[Json] | None = None
    trace_id: TraceId | None = None


class NewOutcome(Owned, kw_only=True):
    """What came of a decision, to be recorded.

    Give `correct`, or `actual` to have it compared with the decision's `choice`.

    A left-out `id` follows from `decision_id` and the `Idempotency-Key`, or else is random.
    """

    id: Id | None = None
    decision_id: Id
    correct: bool | None = None
    actual: Json | UnsetType = UNSET
    observed_at: Time | None = None


class DecisionBatch(Owned, kw_only=True):
    """Decisions and outcomes, to be recorded together.

    `agent_id` and `shared` apply to every item, and `user_id` to those that give none.
    """

    decisions: list[NewDecision] = field(default_factory=list)
    outcomes: list[NewOutcome] = field(default_factory=list)


class Selection(Past, kw_only=True):
    question: Name | None = None
    policy: Name | None = None
    subject: Name | None = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None


class DecisionFilter(Selection, kw_only=True):
    """Conditions on the decisions to list.

    Both bounds of confidence are included. `evidence` is the id of a record that was cited.
    """

    verdict: Literal["correct", "wrong", "unresolved"] | None = None
    min_confidence: Fraction | None = None
    max_confidence: Fraction | None = None
    automated: bool | None = None
    evidence: Id | None = None


class DecisionQuery(DecisionFilter, kw_only=True):
    cursor: Text | None = None
    limit: Limit = 100


class OutcomeQuery(Selection, kw_only=True):
    decision_id: Id | None = None
    cursor: Text | None = None
    limit: Limit = 100


CSV_CUT_OFF = b"(the export failed here, and is incomplete)\r\n"
"""Ends a CSV file that could not be finished, since its status has been sent by then."""


class Verdict(Struct, frozen=True):
    outcome_id: str
    correct: bool


class Decision(Record, frozen=True, kw_only=True):
    """A choice that an agent made, with its confidence.

    `verdict` is the outcome that counts for the reader.

    `user_verdict` is the last one from a user-bound credential. `resolved_position` is where the
    verdict that counts for its user came to count.
    """

    question: str
    choice: Json
    confidence: float
    policy: str
    decided_at: Time
    evidence: tuple[str, ...]
    seen_position: int
    seen_position_inferred: bool
    subject: str | None
    automated: bool
    reflex_version: str | None
    scope: Json
    metadata: dict[str, Json]
    verdict: Verdict | None = None
    user_verdict: Verdict | None = None
    trace_id: str | None = None
    rationale: str | None = None
    alternatives: tuple[Json, ...] = ()
    resolved_position: int | None = None


class Outcome(Record, frozen=True, kw_only=True):
    """What came of a decision.

    Once `matched`, it has its decision's owner, question, policy and subject.

    `compared` says that it gave `actual`. Its `correct` is then null until it is matched.
    """

    decision_id: str
    correct: bool | None
    actual: Json
    compared: bool
    observed_at: Time
    user_bound: bool
    matched: bool = False
    question: str | None = None
    policy: str | None = None
    subject: str | None = None


class DecisionCounts(Struct):
    decisions: int = 0
    outcomes: int = 0


class DecisionReceipt(Struct):
    """What recording decisions and outcomes did.

    `unmatched` has the ids of the given outcomes that do not count yet.

    It also has those of earlier outcomes that do not fit a given decision, and so never will.
    """

    recorded: DecisionCounts
    skipped: DecisionCounts
    unmatched: list[str]
