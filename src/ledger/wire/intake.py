"""Candidate assertions, and what became of each."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from ledger.wire.beliefs import Assertion, Source
from ledger.wire.common import Json, Name, Owned, PagedPast, Record, Scoped, Text, Visibility
from ledger.wire.time import Time

IntakeStatus = Literal["accepted", "reinforced", "conflict", "rejected"]
IntakeReason = Literal[
    "new",
    "duplicate",
    "contradicts",
    "matches_retracted",
    "newest_wins",
    "more_confident_wins",
    "not_more_confident",
    "low_confidence",
    "predicate_not_allowed",
    "invalid",
    "secret",
    "no_quote",
    "other_user",
    "unsupported",
    "speaker",
    "protected",
    "not_stated",
    "unmatched",
]
Act = Literal["add", "change", "correct", "end", "forget"]
IntakeAction = Literal["keep", "replace", "correct"]


class Submission(Owned, kw_only=True):
    """Facts that an agent proposes.

    `agent_id` is required unless the scope names the agent, or `default_agent` is set: then
    the agent is `default`, and the candidates are shared.

    `user_id` and `shared` apply to every candidate. `context` is kept with each item, unless
    another of the candidates belongs to a user who does not own that item.
    """

    correlation_id: Name
    candidates: list[Assertion]
    context: Json = None
    default_agent: bool = False


class IntakeResolution(Scoped, kw_only=True):
    """An answer to a conflict.

    keep: drop the candidate. replace: it holds from now on. correct: it held all along.
    """

    action: IntakeAction
    reason: Text | None = None


class IntakeQuery(PagedPast, kw_only=True):
    status: IntakeStatus | None = None
    correlation_id: Name | None = None
    subject: Name | None = None
    resolved: bool | None = None


class PendingQuery(PagedPast, kw_only=True):
    """Every item that waits is a `conflict`. A `clarification` matches a retracted belief."""

    status: Literal["conflict", "clarification"] | None = None


class HeldAttributes(Struct, frozen=True, omit_defaults=True):
    """The rest of a candidate that is held, as it was given."""

    shared: bool = False
    valid_from: Time | UnsetType | None = UNSET
    valid_to: Time | None = None
    source: Source | None = None
    provenance: Json = None
    project: str | None = None
    tags: list[str] | None = None
    pinned: bool | None = None
    metadata: dict[str, Json] | None = None
    visibility: Visibility | None = None


class IntakeItem(Record, frozen=True, kw_only=True):
    """One candidate. Its `agent_id` is the agent that submitted it, even if it is shared.

    `belief_id` is the belief that it made, reinforced or clashes with, and `existing_value` the
    value that it clashes with. `resulting_belief_id` is the belief that a resolution asserted.

    A model's proposal has an `extractor`, and the owner of its turn, which occurred at `said_at`.
    It keeps `replaces` only if it is held.
    """

    correlation_id: str
    context: Json
    subject: str
    predicate: str
    value: Json
    confidence: float
    status: IntakeStatus
    reason: IntakeReason
    detail: str | None
    belief_id: str | None
    existing_value: Json
    derived_from: tuple[str, ...]
    attributes: HeldAttributes | None
    pending: bool
    acknowledged_at: Time | None = None
    resolution: IntakeAction | None = None
    resolution_reason: str | None = None
    resolved_at: Time | None = None
    resulting_belief_id: str | None = None
    extractor: str | None = None
    act: Act | None = None
    quote: str | None = None
    replaces: Json = None
    said_at: Time | None = None


class IntakeResult(Struct, frozen=True):
    """What became of a submission. `items` has one entry for each candidate, in their order."""

    correlation_id: str
    accepted: int
    reinforced: int
    conflicts: int
    rejected: int
    items: list[IntakeItem]


class IntakeStats(Struct, frozen=True):
    """Counts of what became of proposed facts.

    `pending` and `resolved` are among the `conflicts`.
    """

    total: int
    accepted: int
    reinforced: int
    conflicts: int
    rejected: int
    pending: int
    resolved: int


class Acknowledged(Struct, frozen=True):
    acknowledged: int
