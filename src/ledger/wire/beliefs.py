"""Assertions, and the beliefs that result."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from ledger.wire.common import (
    Fraction,
    Id,
    Input,
    Json,
    Name,
    Owned,
    PagedPast,
    Record,
    Scoped,
    Text,
    Visibility,
)
from ledger.wire.time import Time

ConfidenceLevel = Literal["confirmed", "high", "moderate", "low", "speculative"]
Confidence = Fraction | ConfidenceLevel
Source = Literal["human", "agent", "import", "derived"]
Status = Literal["active", "superseded", "retracted"]
Cardinality = Literal["one", "many"]
Durability = Literal["episodic", "semantic"]


class Assertion(Owned, kw_only=True):
    """A claim. A left-out `valid_from` is now; null is an unknown start.

    A `valid_to` that is a date alone includes its day.
    """

    subject: Name
    predicate: Name
    value: Json
    confidence: Confidence | None = None
    valid_from: Time | UnsetType | None = UNSET
    valid_to: Time | None = None
    source: Source | None = None
    derived_from: list[Id] | None = None
    provenance: Json = None
    project: Name | None = None
    tags: list[Name] | None = None
    pinned: bool | None = None
    metadata: dict[str, Json] | None = None
    visibility: Visibility | None = None


class AssertionBatch(Input):
    items: list[Assertion]


class Supersession(Scoped, kw_only=True):
    """The world changed or, with `correction`, the old value was never true.

    A left-out `metadata` is the old belief's. So is a correction's left-out `valid_to`.
    """

    value: Json
    confidence: Confidence | None = None
    valid_from: Time | UnsetType | None = UNSET
    correction: bool = False
    valid_to: Time | UnsetType | None = UNSET
    metadata: dict[str, Json] | None = None
    reason: Text | None = None
    # Every write that makes a record takes this, but a successor keeps the old owner.
    shared: bool = False


class Retraction(Scoped, kw_only=True):
    """A request to stop believing something.

    `with_turns` forgets it, as `POST /v1/forget` does.
    """

    reason: Text | None = None
    restore_previous: bool = False
    with_turns: bool = False


class Amendment(Scoped, kw_only=True):
    """Attributes to change. A null `project` takes the belief out of its project."""

    pinned: bool | UnsetType = UNSET
    tags: list[Name] | UnsetType = UNSET
    project: Name | UnsetType | None = UNSET
    metadata: dict[str, Json] | UnsetType = UNSET
    visibility: Visibility | UnsetType = UNSET


class BeliefQuery(PagedPast, kw_only=True):
    subject: Name | None = None
    predicate: Name | None = None
    project: Name | None = None
    valid_at: Time | None = None


class Signature(Struct, frozen=True):
    """An author's signature of a knowledge object.

    Ed25519 over the SHA-256 of `text`, which is the write as its author sent it. In base64.
    """

    public_key: str
    signature: str
    text: str


class KnowledgeMark(Struct, frozen=True):
    """Makes a belief a knowledge object."""

    ko_type: str
    memory_type: Durability
    signature: Signature | None = None


class Belief(Record, frozen=True, kw_only=True):
    """A fact that the ledger holds: a subject, a predicate and a value.

    It holds from `valid_from` up to `valid_to`, unless it is retracted or `corrected`.

    `restates` names the belief that this one asserts anew, as its remainder or its restoration.
    `cardinality` is what the predicate's was when this was asserted.
    `doubted`: something that it is derived from has been corrected, retracted or superseded.
    `contested`: a held conflict disagrees with it, or another owner's value in its `one` slot.

    One that a model proposed has the `extractor`'s label, and the `quote` of the intake item
    `proposal_id`. Its latest turn occurred at `said_at`. `ended`: a turn closed its interval.
    `undone`: it was retracted with all that its extractor did, and not for being wrong.
    """

    subject: str
    predicate: str
    value: Json
    confidence: float
    valid_from: Time | None
    valid_to: Time | None
    source: Source
    derived_from: tuple[str, ...]
    provenance: Json
    project: str | None
    tags: tuple[str, ...]
    pinned: bool
    metadata: dict[str, Json]
    visibility: Visibility
    cardinality: Cardinality
    status: Status = "active"
    corrected: bool = False
    supersedes: str | None = None
    superseded_by: str | None = None
    restates: str | None = None
    reinforcements: int = 0
    knowledge: KnowledgeMark | None = None
    extractor: str | None = None
    quote: str | None = None
    proposal_id: str | None = None
    said_at: Time | None = None
    ended: bool = False
    undone: bool = False
    doubted: bool = False
    contested: bool = False


class Declaration(Input):
    cardinality: Cardinality


class Predicate(Struct, frozen=True):
    name: str
    cardinality: Cardinality
    built_in: bool
