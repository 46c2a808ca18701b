"""What can happen to a passage, beyond what can happen to any memory."""

from msgspec.structs import replace

from ledger.domain.core.events import Entry
from ledger.domain.memories import memory_events
from ledger.domain.memories.memory_events import MemoryRecorded, MemoryRetracted
from ledger.wire.memories import DocumentSource, Memory

REMOVED = "no longer in its document"
"""The reason for which a write to a document retracts a passage. It is a stored format."""


class PassageRecorded(MemoryRecorded, kw_only=True):
    TYPE = "memory.passage_recorded"
    VERSION = 1

    document: DocumentSource


def evolve(memory: Memory | None, entry: Entry) -> Memory:
    memory, event = memory_events.evolve(memory, entry), entry.event
    if memory.document and isinstance(event, MemoryRetracted) and event.reason == REMOVED:
        return replace(memory, document=replace(memory.document, removed=True))
    return memory
