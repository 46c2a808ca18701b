"""Memories, the links between them, and consolidation."""

from typing import Literal

from msgspec import Struct, field

from ledger.wire.beliefs import Status
from ledger.wire.common import (
    Fraction,
    Id,
    Input,
    Json,
    Name,
    Owned,
    Paged,
    Record,
    Scoped,
    Text,
    Visibility,
)
from ledger.wire.time import Time

MemoryType = Literal["episodic", "semantic", "procedural"]
TurnRole = Literal["user", "assistant"]


class NewMemory(Owned, kw_only=True):
    """A memory, to be stored.

    Unless the ledger is set otherwise, `importance` is 0.5 and `stability` 0.3.

    Memories of one owner with the same `thread` are the turns of one conversation.
    """

    content: Text
    memory_type: Literal["episodic", "semantic", "procedural", "auto"] = "semantic"
    importance: Fraction | None = None
    stability: Fraction | None = None
    occurred_at: Time | None = None
    thread: Name | None = None
    speaker: Name | None = None
    pinned: bool = False
    tags: list[Name] = field(default_factory=list)
    project: Name | None = None
    metadata: dict[str, Json] = field(default_factory=dict)
    visibility: Visibility = "private"


class MemoryBatch(Input):
    items: list[NewMemory]


class MemoryQuery(Paged, kw_only=True):
    project: Name | None = None
    thread: Name | None = None


class MemoryRetraction(Scoped, kw_only=True):
    """A request to retract a memory.

    `with_facts` forgets it, as `POST /v1/forget` does.
    """

    reason: Text | None = None
    with_facts: bool = False


class DocumentSource(Struct, frozen=True):
    """The document that a passage is from. With `removed`, the document has it no longer."""

    key: str
    title: str | None = None
    url: str | None = None
    removed: bool = False


class Memory(Record, frozen=True, kw_only=True):
    """A stored text: a turn of a conversation, a note, or a passage of a `document`.

    `decay_days` is what its type's was when it was recorded; null never fades.

    A summary names its originals in `summarises`, and they name it in `superseded_by`.
    One that was added as a message has a `role`. An edited turn stands in its thread where its
    first version did, at `first_position`. A turn is `abandoned` if its thread went on without it.
    `utc_offset_minutes` is the offset that `occurred_at` was given with, unless that was `Z`.

    A reply may have a `model` and a `seen_position`; its replay has its evidence. With
    `saw_other_users`, some of that is another user's. It answers the last user's turn before it,
    unless `answers_position` names an earlier one.
    """

    content: str
    memory_type: MemoryType
    importance: float
    stability: float
    decay_days: float | None
    occurred_at: Time
    thread: str | None
    speaker: str | None
    pinned: bool
    tags: tuple[str, ...]
    project: str | None
    metadata: dict[str, Json]
    visibility: Visibility
    summarises: tuple[str, ...] = ()
    status: Status = "active"
    superseded_by: str | None = None
    retention: float = 1.0
    access_count: int = 0
    last_accessed_at: Time | None = None
    role: TurnRole | None = None
    message_id: str | None = None
    first_position: int | None = None
    abandoned: bool = False
    utc_offset_minutes: int | None = None
    model: str | None = None
    seen_position: int | None = None
    saw_other_users: bool = False
    answers_position: int | None = None
    document: DocumentSource | None = None


class NewLink(Owned, kw_only=True):
    """A link belongs to the owner of the memory that it is made from."""

    to: Id
    strength: Fraction = 0.5


class Link(Record, frozen=True, kw_only=True):
    """A link between two memories.

    `added` is what this link gave; `strength`, what the pair had with it.
    """

    from_: str = field(name="from")
    to: str
    added: float
    strength: float


class Association(Struct, frozen=True):
    """A linked memory, with all that links and recalls have added up to."""

    id: str
    strength: float


class ConsolidationRequest(Scoped, kw_only=True):
    dry_run: bool = False


class FadingMemory(Struct, frozen=True):
    id: str
    retention: float


class Compression(Struct, frozen=True):
    """Memories that were replaced by a summary. `summary_id` is null in a dry run."""

    summary_id: str | None
    original_ids: list[str]


class PromotionCandidate(Struct, frozen=True):
    id: str
    stability: float
    access_count: int


class Consolidation(Struct, frozen=True):
    """What a consolidation did, or would do.

    With `more`, there was too much for one call, and another will go on.
    """

    decayed: list[FadingMemory]
    compressed: list[Compression]
    promotion_candidates: list[PromotionCandidate]
    deleted: int
    more: bool = False
