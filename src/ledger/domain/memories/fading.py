"""How a memory fades, and how being recalled strengthens it."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from ledger.domain.core.values import MILLION
from ledger.wire.memories import Memory, MemoryType
from ledger.wire.time import DAY, Time

DECAY_DAYS: dict[MemoryType, float | None] = {"episodic": 30, "semantic": 90, "procedural": None}


class Strength(NamedTuple):
    """What all recalls of a memory add up to."""

    accesses: int
    gain_millionths: int
    accessed_at: int


def retention(
    days: float, stability: float, importance: float, accesses: int, decay_days: float | None
) -> float:
    if decay_days is None:
        return 1.0
    practice = min(2, 1 + 0.1 * math.log(1 + accesses))
    lifetime = stability * (1 + 2 * importance) * practice * decay_days
    return max(0.0, 1 - days / 10) if lifetime < 0.1 else math.exp(-days / lifetime)


def stability_gain(stability: float, days: float) -> float:
    """Spaced recalls count for more than crowded ones."""
    return round(min(0.1 * min(2, days / 7), 1 - stability), 6)


def days_unused(memory: Memory, now: Time) -> float:
    return max(now.micros - (memory.last_accessed_at or memory.occurred_at).micros, 0) / DAY


def as_of(memory: Memory, strength: Strength | None, now: Time) -> Memory:
    """A memory as it was recorded, brought up to a time."""
    if strength is not None:
        memory = replace(
            memory,
            stability=min(1.0, round(memory.stability + strength.gain_millionths / MILLION, 12)),
            access_count=memory.access_count + strength.accesses,
            last_accessed_at=Time.from_micros(strength.accessed_at),
        )
    decay_days = None if memory.pinned else memory.decay_days
    days = days_unused(memory, now)
    left = retention(days, memory.stability, memory.importance, memory.access_count, decay_days)
    return replace(memory, retention=left)


def final_score(relevance: float, left: float, weight: float) -> float:
    return relevance * (1 - weight + weight * left)
