"""The rules of memories: recording, categories, links and reinforcement."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ledger.domain.core.events import Event
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.ids import Mint
from ledger.domain.memories import fading
from ledger.domain.memories.memory_events import (
    LinkRecorded,
    MemoryExpirySet,
    MemoryRecorded,
    MemoryRestored,
    MemoryRetracted,
    RecallRecorded,
)
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.memories import Memory, MemoryType, NewMemory
from ledger.wire.time import Time

FADED = "faded"
"""The reason that consolidation gives for a retraction."""
FOLLOWED_FROM = 0.3
"""The strength from which recall follows a link."""

_LINK_GAIN = 0.1
_LINKED_HITS = 10
_CATEGORISED_CHARACTERS = 1000
_DAYS = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_PROCEDURE = re.compile(
    r"\b(?:how to|steps? (?:\d+|to|for|are)|procedure|routine|workflow|recipe for|instructions"
    rf"|(?:every|each) (?:day|morning|evening|night|week|weekday|weekend|month|{_DAYS})"
    r"|first\b.{1,200}\bthen)\b",
    re.IGNORECASE | re.DOTALL,
)
_EPISODE = re.compile(
    r"\b(?:yesterday|today|tonight|ago|went|met|visited|attended|happened|\d{4}-\d\d-\d\d"
    rf"|(?:last|this) (?:night|morning|afternoon|evening|week|weekend|month|year|{_DAYS})"
    rf"|on {_DAYS}|on (?:{_MONTHS}) \d+|on \d+\w* (?:{_MONTHS}))\b",
    re.IGNORECASE,
)


class Defaults(NamedTuple):
    importance: float
    stability: float
    decay_days: Mapping[MemoryType, float | None]

    def decay_of(self, memory_type: MemoryType) -> float | None:
        days = self.decay_days.get(memory_type, fading.DECAY_DAYS[memory_type])
        return None if days is None else float(days)


def categorise(content: str) -> MemoryType:
    """By whole English words and phrases. Whatever has no sign of the others is a fact."""
    opening = content[:_CATEGORISED_CHARACTERS]
    if _PROCEDURE.search(opening):
        return "procedural"
    return "episodic" if _EPISODE.search(opening) else "semantic"


def is_tenant_knowledge(memory: Memory) -> bool:
    return memory.user_id is None and memory.visibility == "public"


def record(
    command: NewMemory, owner: Owner, defaults: Defaults, now: Time, mint: Mint
) -> MemoryRecorded:
    if command.content.isspace():
        raise ValidationError("must not be blank", field="content")
    kind = categorise(command.content) if command.memory_type == "auto" else command.memory_type
    return MemoryRecorded(
        id=mint(),
        owner=owner,
        content=command.content,
        memory_type=kind,
        importance=float(defaults.importance if command.importance is None else command.importance),
        stability=float(defaults.stability if command.stability is None else command.stability),
        decay_days=defaults.decay_of(kind),
        occurred_at=command.occurred_at or now,
        utc_offset_minutes=command.occurred_at.given_offset if command.occurred_at else None,
        thread=command.thread,
        speaker=command.speaker,
        pinned=command.pinned,
        tags=tuple(command.tags),
        project=command.project,
        metadata=command.metadata,
        visibility=command.visibility,
    )


def retract(memory: Memory, reason: str | None, *, forgotten: bool = False) -> list[Event]:
    """Retracting twice is harmless, because clients retry."""
    if memory.status == "retracted":
        return []
    owner = owner_of(memory)
    return [
        MemoryRetracted(
            id=memory.id, owner=owner, reason=reason, by_caller=reason == FADED, forgotten=forgotten
        )
    ]


def set_expiry(memory: Memory, expires_at: Time | None) -> Event:
    return MemoryExpirySet(id=memory.id, owner=owner_of(memory), expires_at=expires_at)


def restore(summary: Memory, originals: Sequence[Memory]) -> list[Event]:
    """Let the originals stand again, unless they were given up with their summary."""
    return [
        MemoryRestored(id=one.id, owner=owner_of(one))
        for one in originals
        if summary.status == "active" and one.superseded_by == summary.id
    ]


def link(memory: Memory, other: Memory, added: float, before: float, mint: Mint) -> LinkRecorded:
    if other.id == memory.id:
        raise ValidationError("a memory cannot be linked to itself", field="to")
    for end in (memory, other):
        if end.status != "active":
            raise ConflictError(f"{end.id} is {end.status}")
    return LinkRecorded(
        id=mint(),
        owner=owner_of(memory),
        from_=memory.id,
        to=other.id,
        added=float(added),
        strength=min(1.0, round(before + added, 6)),
    )


def reinforce(hits: Sequence[Memory], owner: Owner, now: Time, mint: Mint) -> list[Event]:
    """Strengthen the hits, which come best first, and link the best of each owner."""
    if not hits:
        return []
    together: dict[Owner, list[int]] = defaultdict(list)
    for hit in hits[:_LINKED_HITS]:
        together[owner_of(hit)].append(hit.position)
    gains = tuple(
        (hit.position, fading.stability_gain(hit.stability, fading.days_unused(hit, now)))
        for hit in hits
    )
    linked = tuple(tuple(group) for group in together.values() if len(group) > 1)
    return [
        RecallRecorded(id=mint(), owner=owner, gains=gains, linked=linked, link_gain=_LINK_GAIN)
    ]
