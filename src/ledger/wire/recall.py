"""One search over memories and current beliefs."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ledger.wire.beliefs import Belief
from ledger.wire.common import Fraction, Limit, Name, Record, Scoped, Text
from ledger.wire.memories import Memory, MemoryType

HitKind = Literal["belief", "memory"]


class RecallQuery(Scoped, kw_only=True):
    """Without `kinds` it searches both, or only memories if `memory_types` is given."""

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


class Hit(Struct, frozen=True, kw_only=True):
    """The whole record is in `belief` or `memory`, as it was before this recall.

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


class Reinforcement(Record, frozen=True, kw_only=True):
    """What one recall strengthened, by position. It holds no text.

    gains: each memory, and the stability that it gained.
    linked: groups of memories, in which each pair gained `link_gain`.
    """

    gains: tuple[tuple[int, float], ...]
    linked: tuple[tuple[int, ...], ...]
    link_gain: float


class EmbedderStatus(Struct, frozen=True):
    """Unless it is `ready`, recall goes by keyword alone, and `reason` says why."""

    state: Literal["off", "idle", "loading", "ready", "failed"]
    model: str | None = None
    reason: str | None = None
