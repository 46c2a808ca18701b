"""When a summary goes, the memories that it superseded stand again."""

from collections.abc import Sequence

from ledger.domain.memories import memories as rules
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.write import Write
from ledger.wire.common import Record
from ledger.wire.memories import Memory


def restore_originals(write: Write, erased: Sequence[Record]) -> None:
    """Bring back the surviving originals of erased summaries."""
    for record in erased:
        if isinstance(record, Memory) and record.summarises:
            _restore(write, record)


def retract(write: Write, memory: Memory, reason: str | None, *, forgotten: bool = False) -> None:
    """Retract a memory, and its summary too, which must not go on quoting it."""
    write.emit(rules.retract(memory, reason, forgotten=forgotten))
    if (summary := summary_of(write, memory)) is not None:
        _restore(write, summary)
        write.emit(rules.retract(summary, "an original was retracted", forgotten=forgotten))


def summary_of(write: Write, memory: Memory) -> Memory | None:
    return None if memory.superseded_by is None else write.find(MEMORIES, memory.superseded_by)


def _restore(write: Write, summary: Memory) -> None:
    unit = write.unit(MEMORIES)
    for original in summary.summarises:
        unit.want_id(original)
    surviving = [one for original in summary.summarises if (one := unit.get(original))]
    write.emit(rules.restore(summary, surviving))
