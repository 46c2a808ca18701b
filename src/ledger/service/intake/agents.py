"""Define agents, and read their definitions."""

from ledger.domain.core.events import Event
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.intake import agents as rules
from ledger.projections.intake.agents import AGENTS
from ledger.service.core.log import history_of
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.log import receipts
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.agents import Agent, AgentChange, AgentInstructions, MemoryPolicy, NewAgent
from ledger.wire.common import Page, PagedPast, Past
from ledger.wire.errors import ErasedError, NotFoundError
from ledger.wire.log import HistoryLine


@serves(endpoints.AGENTS_CREATE)
@writes("agents.create")
def create(write: Write, command: NewAgent) -> Agent:
    """Define an agent. The id of a deleted one can be used again."""
    rules.require_unbound(write.caller.credential.bound)
    appender = write.appender
    agent_id = command.id or appender.mint("agt")
    if receipts.buried(appender.connection, appender.head, "id", [agent_id]):
        raise ErasedError(f"{agent_id} has been erased", field="id")
    event = rules.create(command, agent_id, write.find_any(agent_id, WHOLE_TENANT))
    return _apply(write, agent_id, [event])


@serves(endpoints.AGENTS_UPDATE)
@writes("agents.update")
def update(write: Write, agent_id: str, command: AgentChange) -> Agent:
    """Change an agent's definition."""
    rules.require_unbound(write.caller.credential.bound)
    return _apply(write, agent_id, rules.update(command, _defined(write.get(AGENTS, agent_id))))


@serves(endpoints.AGENTS_DELETE)
@writes("agents.delete")
def delete(write: Write, agent_id: str) -> Agent:
    """Delete an agent's definition. Its records, its keys and its past stay."""
    rules.require_unbound(write.caller.credential.bound)
    return _apply(write, agent_id, rules.delete(write.get(AGENTS, agent_id)))


@serves(endpoints.AGENTS_QUERY)
@reads()
def query(view: View, query: PagedPast) -> Page[Agent]:
    """List the agents."""
    return view.rows(AGENTS).where(deleted=0).page(query.cursor, query.limit)


@serves(endpoints.AGENTS_GET)
@reads()
def get(view: View, agent_id: str, _query: Past) -> Agent:
    """Read an agent's definition."""
    return _defined(view.get(AGENTS, agent_id))


@serves(endpoints.AGENTS_INSTRUCTIONS)
@reads()
def instructions(view: View, agent_id: str, _query: Past) -> AgentInstructions:
    """Compose an agent's system prompt."""
    return rules.compose(_defined(view.get(AGENTS, agent_id)))


@serves(endpoints.AGENTS_HISTORY)
@reads()
def history(view: View, agent_id: str, query: PagedPast) -> Page[HistoryLine]:
    """List the events of an agent's definition, deleted or not."""
    return history_of(view, [view.get(AGENTS, agent_id).position], query.cursor, query.limit)


def instructions_in(view: View, agent_id: str | None) -> AgentInstructions | None:
    """The instructions that an agent had at the view's position, if it was defined then."""
    agent = None if agent_id is None else view.find(AGENTS, agent_id)
    return None if agent is None or agent.deleted else rules.compose(agent)


def policy_of(write: Write, agent_id: str) -> MemoryPolicy:
    agent = write.find(AGENTS, agent_id)
    return MemoryPolicy() if agent is None or agent.deleted else agent.memory_policy


def _defined(agent: Agent) -> Agent:
    if agent.deleted:
        raise NotFoundError(f"the agent {agent.id} has been deleted")
    return agent


def _apply(write: Write, agent_id: str, events: list[Event]) -> Agent:
    # Every user reads a definition, so it must not name the user of a scope header.
    write.emit(events, WHOLE_TENANT)
    return write.written(AGENTS, agent_id)
