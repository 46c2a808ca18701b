"""Which memories are compressed, deleted or proposed for promotion."""

from collections.abc import Iterator, Sequence

from ledger.domain.events import Event
from ledger.domain.ids import Mint
from ledger.domain.memories import Defaults
from ledger.domain.memory_events import MemoryRecorded, MemorySuperseded
from ledger.domain.scope import owner_of
from ledger.wire.memories import Memory
from ledger.wire.time import DAY, Time

SMALLEST_GROUP = 5

_LARGEST_GROUP = 50
_GRACE = 30 * DAY
_SUMMARY_STABILITY = 0.5


def is_fading(memory: Memory) -> bool:
    return memory.retention < 0.2


def is_promotable(memory: Memory) -> bool:
    return memory.stability >= 0.9 and memory.access_count >= 10


def is_compressible(memory: Memory, now: Time) -> bool:
    """A summary is never compressed again."""
    return is_fading(memory) and not memory.summarises and _may_go(memory, now)


def is_deletable(memory: Memory, now: Time) -> bool:
    unused_since = memory.last_accessed_at or memory.recorded_at
    stale = now.micros - unused_since.micros >= _GRACE
    return memory.retention < 0.05 and stale and _may_go(memory, now)


def _may_go(memory: Memory, now: Time) -> bool:
    """The time in the log counts, so that old history is not thrown out as it is imported."""
    protected = memory.pinned or memory.importance >= 0.8
    settled = now.micros - memory.recorded_at.micros >= _GRACE
    return memory.status == "active" and settled and not protected


def audience_of(memory: Memory) -> tuple[str | None, ...]:
    """Memories may share a summary only if exactly the same readers see them."""
    return memory.user_id, memory.agent_id, memory.project, memory.visibility


def portions(topic: Sequence[Memory], text_bytes: int) -> Iterator[list[Memory]]:
    """Split a topic's memories evenly into groups whose summaries keep within the limit."""
    if len(topic) < SMALLEST_GROUP:
        return
    size = sum(len(_line(one).encode()) + 1 for one in topic)
    count = max(-(-len(topic) // _LARGEST_GROUP), -(-size // text_bytes))
    for part in range(count):
        group = list(topic[part * len(topic) // count : (part + 1) * len(topic) // count])
        if len(group) >= SMALLEST_GROUP and len(summary_of(group).encode()) <= text_bytes:
            yield group


def summary_of(group: Sequence[Memory]) -> str:
    """Each distinct statement once, oldest first. Without a language model, less loses facts."""
    lines: dict[str, str] = {}
    for memory in sorted(group, key=lambda one: (one.occurred_at, one.position)):
        line = _line(memory)
        lines.setdefault(" ".join(line.split()), line)
    return "\n".join(lines.values())


def _line(memory: Memory) -> str:
    said = f"{memory.speaker}: {memory.content}" if memory.speaker else memory.content
    return f"{memory.occurred_at.text[:10]} {said}" if memory.memory_type == "episodic" else said


def compress(group: Sequence[Memory], defaults: Defaults, now: Time, mint: Mint) -> list[Event]:
    """The first event records the summary."""
    first = group[0]
    summary = MemoryRecorded(
        id=mint(0),
        owner=owner_of(first),
        content=summary_of(group),
        memory_type="semantic",
        importance=max(one.importance for one in group),
        stability=_SUMMARY_STABILITY,
        decay_days=defaults.decay_of("semantic"),
        occurred_at=now,
        tags=tuple(sorted({tag for one in group for tag in one.tags})),
        project=first.project,
        visibility=first.visibility,
        summarises=tuple(one.id for one in group),
    )
    ended = [MemorySuperseded(id=m.id, owner=owner_of(m), superseded_by=summary.id) for m in group]
    return [summary, *ended]
