"""Memories and links that have an id in another system."""

from collections.abc import Iterator
from contextlib import suppress

from ledger.domain.core.scope import Owner
from ledger.domain.core.values import canonical
from ledger.domain.memories import memories as rules
from ledger.projections.memories import memories as model
from ledger.projections.memories.memories import LINKS, MEMORIES
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.service.importing.expiries import EXPIRED
from ledger.service.importing.imports import Earlier, Ended, ImportItem
from ledger.service.memories import summaries
from ledger.service.memories.memories import defaults_of
from ledger.wire.common import Name
from ledger.wire.memories import Memory, NewMemory
from ledger.wire.time import Time, micros_of

_REPLACED = "changed in the system that it was imported from"
_ENDED = "deleted or replaced in the system that it was imported from"
_LAST_TIME = Time.of("9999-12-31")


class ImportedMemory(NewMemory, kw_only=True):
    """A memory from another system.

    `metadata[system]` may have the time of its last change there, as `updated_at`.
    """

    system: Name
    expires_at: Time | None = None
    access_count: int = 0
    last_accessed_at: Time | None = None


def expiry_at(micros: float) -> Time:
    """Other systems write "never" as a time beyond any calendar."""
    return Time.from_micros(round(max(0, min(micros, _LAST_TIME.micros))))


def memory_item(line: int, foreign_id: str, memory: ImportedMemory) -> ImportItem:
    identity = canonical([memory.system, foreign_id, memory.user_id, memory.agent_id])
    return ImportItem(line, "memories", identity, _record, memory, refers_to=(identity,))


def ending_item(line: int, system: str, foreign_id: str, owner: Owner) -> ImportItem:
    identity = canonical([system, foreign_id, owner.user_id, owner.agent_id])
    return ImportItem(line, "memories", b"end" + identity, _end, None, refers_to=(identity,))


def link_item(line: int, first: ImportItem, second: ImportItem, strength: float) -> ImportItem:
    """The texts are part of its identity, so that a memory that is replaced is linked anew."""
    ends = (first.identity, second.identity)
    texts = canonical([first.command.content, second.command.content])
    return ImportItem(
        line, "links", b"link" + b"".join(ends) + texts, _link, strength, refers_to=ends
    )


def _prepare(write: Write, _command: object, earlier: Earlier) -> Iterator[None]:
    for records in earlier.records:
        for record in records:
            write.unit(MEMORIES).want_record(record)
    yield


@writes("imported_memories._record", prepare=_prepare)
def _record(write: Write, command: ImportedMemory, earlier: Earlier) -> Ended | None:
    """New text replaces the old. An older file undoes neither that nor a retraction."""
    versions = _versions(write, earlier.records[0])
    last = versions[-1] if versions else None
    if last is not None and (not _stands(write, last) or _is_outdated(command, versions, earlier)):
        return None
    if command.expires_at is not None and command.expires_at <= write.now:
        return _retract(write, last, EXPIRED)
    if last is None or command.content != last.content:
        _add(write, command)
        _retract(write, last, _REPLACED)
    elif micros_of(command.expires_at) != earlier.expiries.get(last.position):
        write.emit([rules.set_expiry(last, command.expires_at)])
    return None


@writes("imported_memories._end", prepare=_prepare)
def _end(write: Write, _command: None, earlier: Earlier) -> Ended:
    versions = _versions(write, earlier.records[0])
    return _retract(write, versions[-1] if versions else None, _ENDED)


@writes("imported_memories._link", prepare=_prepare)
def _link(write: Write, strength: float, earlier: Earlier) -> None:
    """`strength` is a total, so only what the pair lacks is added."""
    ends = [one for records in earlier.records for one in _versions(write, records)[-1:]]
    if [one.status for one in ends] != ["active", "active"]:
        return
    memory, other = ends
    before = 0.0
    if max(memory.position, other.position) <= earlier.position:
        known = model.linked(write.view(), [memory.position])
        before = next((total for _, end, total in known if end == other.position), 0.0)
    if (added := round(strength - before, 6)) > 0:
        write.emit([rules.link(memory, other, added, before, write.mint(LINKS))])


def _versions(write: Write, records: list[int]) -> list[Memory]:
    return [one for record in records if (one := write.unit(MEMORIES).at(record))]


def _add(write: Write, command: ImportedMemory) -> None:
    owner, defaults = write.scope.owner_for(command), defaults_of(write.settings)
    event = rules.record(command, owner, defaults, write.now, write.mint(MEMORIES))
    event.access_count, event.last_accessed_at = command.access_count, command.last_accessed_at
    write.emit([event])
    if command.expires_at is not None:
        write.emit([rules.set_expiry(write.written(MEMORIES, event.id), command.expires_at)])


def _retract(write: Write, memory: Memory | None, reason: str) -> Ended:
    if memory is not None:
        summaries.retract(write, memory, reason)
    return Ended()


def _stands(write: Write, memory: Memory) -> bool:
    """By itself, or in a summary."""
    return (summaries.summary_of(write, memory) or memory).status == "active"


def _is_outdated(command: ImportedMemory, versions: list[Memory], earlier: Earlier) -> bool:
    """By the other system's times of change. Without them, by whether the text was replaced."""
    last = versions[-1]
    known = _updated_at(last, command.system)
    given = _updated_at(command, command.system) or command.occurred_at
    if known is not None and given is not None and given != known:
        return given < known
    if command.content != last.content:
        return any(one.content == command.content for one in versions)
    # The very row that it came from, which must not undo an expiry that a later one moved.
    moved = earlier.expiries.get(last.position, micros_of(command.expires_at))
    return known is not None and moved != micros_of(command.expires_at)


def _updated_at(memory: Memory | ImportedMemory, system: str) -> Time | None:
    with suppress(ValueError):
        return Time.of(memory.metadata[system].get("updated_at"))
    return None
