"""Record, read, link and retract memories."""

from ledger.domain.memories import fading
from ledger.domain.memories import memories as rules
from ledger.projections.memories import memories as model
from ledger.projections.memories.memories import LINKS, MEMORIES
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting, summaries
from ledger.settings import Settings
from ledger.store.models.presenting import present, present_page
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Items, Page, Paged, Scoped
from ledger.wire.errors import LedgerError, ValidationError
from ledger.wire.memories import (
    Association,
    Link,
    Memory,
    MemoryBatch,
    MemoryQuery,
    MemoryRetraction,
    NewLink,
    NewMemory,
)


@serves(endpoints.MEMORIES_CREATE)
@writes("memories.create")
def create(write: Write, command: NewMemory) -> Memory:
    """Record a memory."""
    return _record(write, command)


@serves(endpoints.MEMORIES_CREATE_MANY)
@writes("memories.create_many")
def create_many(write: Write, batch: MemoryBatch) -> Items[Memory]:
    """Record memories in order, all or nothing."""
    memories = []
    for index, command in enumerate(batch.items):
        try:
            memories.append(_record(write, command))
        except LedgerError as error:
            raise error.within(f"items[{index}]") from None
    return Items(memories)


@serves(endpoints.MEMORIES_RETRACT)
@writes("memories.retract")
def retract(write: Write, memory_id: str, command: MemoryRetraction) -> Memory:
    """Take a memory out of every list and recall. The log keeps it."""
    memory = write.get_to_change(MEMORIES, memory_id)
    if command.with_facts:
        forgetting.forget(write, memory, command.reason)
    else:
        summaries.retract(write, memory, command.reason)
    return present(write, MEMORIES, write.written(MEMORIES, memory_id))


@serves(endpoints.MEMORIES_LINK)
@writes("memories.link")
def link(write: Write, memory_id: str, command: NewLink) -> Link:
    """Link two memories. Links have no direction, add up, and stop at 1."""
    memory, other = write.get_to_change(MEMORIES, memory_id), write.find(MEMORIES, command.to)
    if other is None:
        raise ValidationError(f"no memory has the id {command.to}", field="to")
    known = model.linked(write.view(), [memory.position])
    before = next((strength for _, end, strength in known if end == other.position), 0)
    event = rules.link(memory, other, command.strength, before, write.mint(LINKS))
    write.emit([event])
    return write.written(LINKS, event.id)


@serves(endpoints.MEMORIES_QUERY)
@reads()
def query(view: View, query: MemoryQuery) -> Page[Memory]:
    """List the active memories. Reading does not reinforce."""
    rows = model.active(view).where(
        user_id=query.user_id, project=query.project, thread=query.thread
    )
    page = rows.page(query.cursor, query.limit)
    return present_page(view, MEMORIES, page)


@serves(endpoints.MEMORIES_GET)
@reads()
def get(view: View, memory_id: str, _query: Scoped) -> Memory:
    """Read a memory, in any status. Reading does not reinforce."""
    return present(view, MEMORIES, view.get(MEMORIES, memory_id))


@serves(endpoints.MEMORIES_ASSOCIATIONS)
@reads()
def associations(view: View, memory_id: str, query: Paged) -> Page[Association]:
    """List the active memories that are linked to this one."""
    known = model.linked(view, [view.get(MEMORIES, memory_id).position])
    strengths = {other: strength for _, other, strength in known}
    page = model.active(view).among("record", list(strengths)).page(query.cursor, query.limit)
    found = [Association(one.id, strengths[one.position]) for one in page.items]
    return Page(found, page.next_cursor)


def defaults_of(settings: Settings) -> rules.Defaults:
    return rules.Defaults(
        settings.memory_importance, settings.memory_stability, settings.memory_decay_days
    )


def _record(write: Write, command: NewMemory) -> Memory:
    owner, defaults = write.scope.owner_for(command), defaults_of(write.settings)
    event = rules.record(command, owner, defaults, write.now, write.mint(MEMORIES))
    write.emit([event], write.scope.narrowed(None, command.agent_id))
    return fading.as_of(write.written(MEMORIES, event.id), None, write.now)
