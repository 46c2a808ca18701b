"""One search over memories, and the beliefs and relationships that hold."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ledger.wire.beliefs import Belief
from ledger.wire.common import Fraction, Json, Limit, Name, Past, Record, Text
from ledger.wire.memories import Memory, MemoryType
from ledger.wire.relationships import Relationship
from ledger.wire.time import Time

HitKind = Literal["belief", "memory", "relationship"]


class RecallQuery(Past, kw_only=True):
    """A search of what is stored.

    Without `kinds` it searches every kind, or with `memory_types` only memories.

    A record must have all the `tags`, and each entry of `metadata`. It must have occurred or begun
    from `from` up to, but without, `to`. A recall of the past strengthens nothing.
    In a tenant with several users, name one or set `all_users`.
    """

    query: Text
    limit: Limit = 10
    project: Name | None = None
    kinds: Annotated[list[HitKind], Meta(min_length=1)] | None = None
    memory_types: Annotated[list[MemoryType], Meta(min_length=1)] | None = None
    min_retention: Fraction | None = None
    retention_weight: Fraction = 0.1
    include_associations: bool = True
    reinforce: bool = True
    explain: bool = False
    thread: Name | None = None
    tags: list[Name] | None = None
    metadata: dict[str, Json] | None = None
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
    all_users: bool = False


class Hit(Struct, frozen=True, kw_only=True):
    """One result of a recall.

    The whole record is in the field that `kind` names, as it was before this recall.

    date: the user's day on which it occurred or began.
    outdated: it is a memory, and states a belief that no longer holds.
    outdated_parts: the passages that do so. It is empty if the whole memory is outdated.
    current: the beliefs that hold in that one's place. They come before it.
    via: the hit that it is linked to, if it was found that way.
    explanation: with `explain`, the points that each kind of evidence gave.
    """

    kind: HitKind
    id: str
    content: str
    relevance_score: float
    retention: float
    final_score: float
    via: str | None = None
    explanation: dict[str, float] | None = None
    belief: Belief | None = None
    memory: Memory | None = None
    relationship: Relationship | None = None
    outdated: bool = False
    current: list[str] = field(default_factory=list)
    outdated_parts: list[str] = field(default_factory=list)
    date: str | None = None


class Reinforcement(Record, frozen=True, kw_only=True):
    """What one recall strengthened, by position. It holds no text.

    gains: each memory, and the stability that it gained.
    linked: groups of memories, in which each pair gained `link_gain`.
    """

    gains: tuple[tuple[int, float], ...]
    linked: tuple[tuple[int, ...], ...]
    link_gain: float


class EmbedderStatus(Struct, frozen=True):
    """Whether the embedder works.

    Unless it is `ready`, recall goes by keyword alone, and `reason` says why.
    """

    state: Literal["off", "idle", "loading", "ready", "failed"]
    model: str | None = None
    reason: str | None = None
