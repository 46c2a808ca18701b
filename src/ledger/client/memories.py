"""`client.memories`."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.hindsight import TurnReplay
from ledger.wire.memories import Association, Consolidation, Link, Memory
from ledger.wire.recall import Hit


class Memories(Namespace[M]):
    """Free text that fades unless it is recalled."""

    @call
    def create(self, content: str, **more: Unpack[keywords.MemoriesCreate]) -> Steps[Memory]:
        """Record a memory."""
        fields = dict(more, content=content)
        return self._write(endpoints.MEMORIES_CREATE, fields)

    store = create

    @call
    def create_many(
        self, items: Iterable[Mapping[str, Any]], **more: Unpack[keywords.MemoriesCreateMany]
    ) -> Steps[list[Memory]]:
        """Record memories in order, all or nothing. Each item has the arguments of `create`."""
        fields = dict(more, items=[*items])
        return (yield from self._write(endpoints.MEMORIES_CREATE_MANY, fields)).items

    @call
    def get(self, memory_id: str, **more: Unpack[keywords.MemoriesGet]) -> Steps[Memory]:
        """Read a memory, in any status. Reading does not reinforce."""
        return self._read(endpoints.MEMORIES_GET, more, memory_id)

    @call
    def replay(self, memory_id: str, **more: Unpack[keywords.MemoriesReplay]) -> Steps[TurnReplay]:
        """Show a reply, the turn that it answers, and each record that it saw, then and now."""
        return self._read(endpoints.MEMORIES_REPLAY, more, memory_id)

    @call
    def retrieve(self, query: str, **more: Unpack[keywords.Recall]) -> Steps[list[Hit]]:
        """Search memories alone, best first. `client.recall` searches beliefs too."""
        fields = dict(more, query=query, kinds=["memory"])
        return (yield from self._read(endpoints.RECALL, fields)).items

    @call
    def retract(self, memory_id: str, **more: Unpack[keywords.MemoriesRetract]) -> Steps[Memory]:
        """Take a memory out of every list and recall. The log keeps it."""
        return self._write(endpoints.MEMORIES_RETRACT, more, memory_id)

    @call
    def link(
        self,
        memory_id: str | Memory,
        to: str | Memory,
        strength: float | None = None,
        **more: Unpack[keywords.MemoriesLink],
    ) -> Steps[Link]:
        """Link two memories, so that recalling one brings up the other."""
        start, end = (one.id if isinstance(one, Memory) else one for one in (memory_id, to))
        fields = dict(more, to=end, strength=strength)
        return self._write(endpoints.MEMORIES_LINK, fields, start)

    @call
    def links(
        self, memory_id: str, **more: Unpack[keywords.MemoriesAssociations]
    ) -> Steps[list[Association]]:
        """List the memories that are linked to this one."""
        return self._list(endpoints.MEMORIES_ASSOCIATIONS, more, memory_id)

    @call
    def consolidate(self, **more: Unpack[keywords.Consolidate]) -> Steps[Consolidation]:
        """Summarise fading memories, and retract those that have faded away."""
        return self._write(endpoints.CONSOLIDATE, more)

    @call
    def list(self, **more: Unpack[keywords.MemoriesQuery]) -> Steps[list[Memory]]:
        """List the active memories, newest first. Reading does not reinforce."""
        return self._list(endpoints.MEMORIES_QUERY, more)


NAMESPACES = {"memories": Memories}
