"""Which memories are compressed, deleted or proposed for promotion."""

from collections.abc import Container, Iterator, Sequence

from ledger.domain.core.calendars import Calendar
from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import owner_of
from ledger.domain.ids import Mint
from ledger.domain.memories import fading
from ledger.domain.memories.memories import FADED, Defaults
from ledger.domain.memories.memory_events import MemoryRecorded, MemoryRetracted, MemorySuperseded
from ledger.wire.memories import Memory
from ledger.wire.time import DAY, Time

SMALLEST_GROUP = 5
GRACE = 30 * DAY
"""How long a memory is left alone after it is recorded or used."""

_LARGEST_GROUP = 50
_SUMMARY_STABILITY = 0.5


def is_fading(memory: Memory) -> bool:
    return memory.retention < 0.2


def is_promotable(memory: Memory) -> bool:
    return memory.stability >= 0.9 and memory.access_count >= 10


def is_compressible(memory: Memory, now: Time) -> bool:
    """A summary is never compressed again, and an abandoned turn would lose its mark in one."""
    is_original = not memory.summarises and not memory.abandoned
    return is_fading(memory) and is_original and _may_go(memory, now)


def is_deletable(memory: Memory, now: Time) -> bool:
    return memory.retention < 0.05 and _may_go(memory, now)


def is_irreplaceable(memory: Memory, originals: Sequence[Memory], sources: Container[str]) -> bool:
    """What someone said, the source of another record, or a summary that holds either."""
    return any(held.speaker or held.id in sources for held in (memory, *originals))


def fade(memory: Memory) -> MemoryRetracted:
    return MemoryRetracted(id=memory.id, owner=owner_of(memory), reason=FADED)


def has_faded(memory: Memory, retraction: Entry) -> bool:
    """Whether it was consolidation that retracted it. Release 1.0.0 marked no caller's."""
    event, age = retraction.event, retraction.recorded_at.micros - memory.recorded_at.micros
    is_faded = isinstance(event, MemoryRetracted) and event.reason == FADED and not event.by_caller
    return is_faded and age >= GRACE and not _is_protected(memory)


def may_go_soon(memory: Memory, now: Time) -> bool:
    """Whether it could be gone before the grace that a use would give it now has run out."""
    if _is_protected(memory):
        return False
    return is_fading(memory) or is_fading(
        fading.as_of(memory, None, Time.from_micros(now.micros + GRACE))
    )


def _may_go(memory: Memory, now: Time) -> bool:
    """The time in the log counts, so that old history is not thrown out as it is imported."""
    touched = max(memory.recorded_at, memory.last_accessed_at or memory.recorded_at)
    settled = now.micros - touched.micros >= GRACE
    return memory.status == "active" and settled and not _is_protected(memory)


def _is_protected(memory: Memory) -> bool:
    return memory.pinned or memory.importance >= 0.8 or is_promotable(memory)


def audience_of(memory: Memory) -> tuple[str | None, ...]:
    """Memories may share a summary only if exactly the same readers see them."""
    return memory.user_id, memory.agent_id, memory.project, memory.visibility


def portions(topic: Sequence[Memory], text_bytes: int) -> Iterator[list[Memory]]:
    """Split a topic's memories evenly into groups whose summaries keep within the limit."""
    if len(topic) < SMALLEST_GROUP:
        return
    size = sum(len(_dated(one).encode()) + 1 for one in topic)
    count = max(-(-len(topic) // _LARGEST_GROUP), -(-size // text_bytes))
    for part in range(count):
        group = list(topic[part * len(topic) // count : (part + 1) * len(topic) // count])
        if len(group) >= SMALLEST_GROUP and len(summary_of(group).encode()) <= text_bytes:
            yield group


def summary_of(group: Sequence[Memory]) -> str:
    """Each distinct statement once, where it was last made, so that the latest word comes last.

    Without a language model, less loses facts.
    """
    of_one_day = len({_day(one) for one in group}) == 1
    lines: dict[str, str] = {}
    for memory in sorted(group, key=lambda one: (one.occurred_at, one.position), reverse=True):
        statement = _dated(memory) if memory.memory_type == "episodic" else _said(memory)
        lines.setdefault(" ".join(statement.split()), statement if of_one_day else _dated(memory))
    return "\n".join(reversed(lines.values()))


def _said(memory: Memory) -> str:
    return f"{memory.speaker}: {memory.content}" if memory.speaker else memory.content


def _dated(memory: Memory) -> str:
    return f"{_day(memory)} {_said(memory)}"


def _day(memory: Memory) -> str:
    return Calendar().day(memory.occurred_at, memory.utc_offset_minutes)


def compress(group: Sequence[Memory], defaults: Defaults, now: Time, mint: Mint) -> list[Event]:
    """The first event records the summary. It is as old as its last statement, but fades afresh."""
    first, last = group[0], max(group, key=lambda memory: memory.occurred_at)
    summary = MemoryRecorded(
        id=mint(),
        owner=owner_of(first),
        content=summary_of(group),
        memory_type="semantic",
        importance=max(one.importance for one in group),
        stability=_SUMMARY_STABILITY,
        decay_days=defaults.decay_of("semantic"),
        occurred_at=last.occurred_at,
        utc_offset_minutes=last.utc_offset_minutes,
        last_accessed_at=now,
        tags=tuple(sorted({tag for one in group for tag in one.tags})),
        project=first.project,
        visibility=first.visibility,
        summarises=tuple(one.id for one in group),
    )
    ended = [MemorySuperseded(id=m.id, owner=owner_of(m), superseded_by=summary.id) for m in group]
    return [summary, *ended]
