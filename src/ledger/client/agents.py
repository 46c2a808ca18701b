"""`client.agents`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from ledger.client.calls import M, Namespace, call
from ledger.client.links import Steps
from ledger.client.options import AsOf, ByUser, Limited, Listing, Once
from ledger.wire import agents, common
from ledger.wire.agents import Agent, AgentInstructions, MemoryPolicy
from ledger.wire.log import HistoryLine


class Defining(Once, total=False):
    description: str | None
    personality: str | Mapping[str, Any] | None
    instructions: str | Sequence[str] | None
    model: str | None
    capabilities: Sequence[str]
    memory_policy: MemoryPolicy | Mapping[str, Any]


class Redefining(Defining, total=False):
    name: str


class Lookup(ByUser, AsOf): ...


class History(Lookup, Limited): ...


class Agents(Namespace[M]):
    """Named identities, with instructions and a memory policy."""

    @call
    def create(self, name: str, *, id: str | None = None, **more: Unpack[Defining]) -> Steps[Agent]:
        """Define an agent. `id` is the `agent_id` that it governs; left out, one is minted."""
        return self._write("POST /v1/agents", agents.NewAgent, Agent, dict(more, name=name, id=id))

    @call
    def get(self, agent_id: str, **more: Unpack[Lookup]) -> Steps[Agent]:
        """Read an agent's definition."""
        return self._read("GET /v1/agents/{id}", common.Past, Agent, more, agent_id)

    @call
    def update(
        self, agent_id: str, input: Mapping[str, Any] | None = None, **more: Unpack[Redefining]
    ) -> Steps[Agent]:
        """Replace the fields that are given, as keywords or in `input`. None clears one."""
        fields = {**(input or {}), **more}
        return self._write("PATCH /v1/agents/{id}", agents.AgentChange, Agent, fields, agent_id)

    @call
    def delete(self, agent_id: str, **more: Unpack[Once]) -> Steps[Agent]:
        """Delete the definition. What the agent recorded stays."""
        return self._write("DELETE /v1/agents/{id}", common.Input, Agent, more, agent_id)

    @call
    def get_instructions(self, agent_id: str, **more: Unpack[Lookup]) -> Steps[str]:
        """Compose the agent's system prompt."""
        route = "GET /v1/agents/{id}/instructions"
        composed = yield from self._read(route, common.Past, AgentInstructions, more, agent_id)
        return composed.instructions

    @call
    def history(self, agent_id: str, **more: Unpack[History]) -> Steps[list[HistoryLine]]:
        """List the events of the definition, newest first."""
        route = "GET /v1/agents/{id}/history"
        return self._list(route, common.PagedPast, HistoryLine, more, agent_id)

    @call
    def list(self, **more: Unpack[Listing]) -> Steps[list[Agent]]:
        """List the agents, newest first."""
        return self._list("GET /v1/agents", common.PagedPast, Agent, more)
