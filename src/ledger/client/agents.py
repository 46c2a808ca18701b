"""`client.agents`."""

from collections.abc import Mapping
from typing import Any, Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.agents import Agent
from ledger.wire.log import HistoryLine


class Agents(Namespace[M]):
    """Named identities, with instructions and a memory policy."""

    @call
    def create(
        self, name: str, *, id: str | None = None, **more: Unpack[keywords.AgentsCreate]
    ) -> Steps[Agent]:
        """Define an agent. `id` is the `agent_id` that it governs; left out, one is minted."""
        return self._write(endpoints.AGENTS_CREATE, dict(more, name=name, id=id))

    @call
    def get(self, agent_id: str, **more: Unpack[keywords.AgentsGet]) -> Steps[Agent]:
        """Read an agent's definition."""
        return self._read(endpoints.AGENTS_GET, more, agent_id)

    @call
    def update(
        self,
        agent_id: str,
        input: Mapping[str, Any] | None = None,
        **more: Unpack[keywords.AgentsUpdate],
    ) -> Steps[Agent]:
        """Replace the fields that are given, as keywords or in `input`. None clears one."""
        fields = {**(input or {}), **more}
        return self._write(endpoints.AGENTS_UPDATE, fields, agent_id)

    @call
    def delete(self, agent_id: str, **more: Unpack[keywords.AgentsDelete]) -> Steps[Agent]:
        """Delete the definition. What the agent recorded stays."""
        return self._write(endpoints.AGENTS_DELETE, more, agent_id)

    @call
    def get_instructions(
        self, agent_id: str, **more: Unpack[keywords.AgentsInstructions]
    ) -> Steps[str]:
        """Compose the agent's system prompt."""
        composed = yield from self._read(endpoints.AGENTS_INSTRUCTIONS, more, agent_id)
        return composed.instructions

    @call
    def history(
        self, agent_id: str, **more: Unpack[keywords.AgentsHistory]
    ) -> Steps[list[HistoryLine]]:
        """List the events of the definition, newest first."""
        return self._list(endpoints.AGENTS_HISTORY, more, agent_id)

    @call
    def list(self, **more: Unpack[keywords.AgentsQuery]) -> Steps[list[Agent]]:
        """List the agents, newest first."""
        return self._list(endpoints.AGENTS_QUERY, more)


NAMESPACES = {"agents": Agents}
