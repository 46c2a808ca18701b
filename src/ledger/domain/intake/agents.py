"""Agent definitions: their events, their rules, and the system prompt."""

from msgspec import UNSET, field
from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.domain.core.likeness import as_text
from ledger.domain.core.scope import NOBODY, WHOLE_TENANT, Scope
from ledger.wire.agents import Agent, AgentChange, AgentInstructions, MemoryPolicy, NewAgent
from ledger.wire.codec import encode
from ledger.wire.common import Json
from ledger.wire.errors import ConflictError, ForbiddenError


class AgentUpdated(Event, kw_only=True):
    """The event that changes an agent's definition.

    It states the whole definition. After a deletion, it defines the agent again.
    """

    TYPE = "agent.updated"

    name: str
    description: str | None = None
    personality: str | dict[str, Json] | None = None
    instructions: str | list[str] | None = None
    model: str | None = None
    capabilities: list[str] = field(default_factory=list)
    memory_policy: MemoryPolicy


class AgentCreated(AgentUpdated, kw_only=True):
    TYPE = "agent.created"
    STARTS_RECORD = True


class AgentDeleted(Event, kw_only=True):
    TYPE = "agent.deleted"


EVENTS = (AgentCreated, AgentUpdated, AgentDeleted)


def require_unbound(bound: Scope) -> None:
    """Else an agent could rewrite its own instructions, or one user everybody's."""
    if bound != WHOLE_TENANT:
        raise ForbiddenError("only a credential that is bound to no user or agent changes agents")


def create(command: NewAgent, agent_id: str, known: object | None) -> Event:
    """`known` is the record that has this id already, of any kind."""
    if known is None:
        return AgentCreated(id=agent_id, owner=NOBODY, **_definition(command))
    if isinstance(known, Agent) and known.deleted:
        return AgentUpdated(id=agent_id, owner=NOBODY, **_definition(command))
    raise ConflictError(f"{agent_id} is taken", field="id")


def update(command: AgentChange, agent: Agent) -> list[Event]:
    before = _definition(agent)
    given = {name: new for name, new in _definition(command).items() if new is not UNSET}
    # Compared as written, because the order of a personality's traits shows in the prompt.
    if encode(before | given) == encode(before):
        return []
    return [AgentUpdated(id=agent.id, owner=NOBODY, **before | given)]


def delete(agent: Agent) -> list[Event]:
    """Deleting twice is harmless, because clients retry."""
    return [] if agent.deleted else [AgentDeleted(id=agent.id, owner=NOBODY)]


def compose(agent: Agent) -> AgentInstructions:
    """The system prompt, in Markdown. Its parts are an operator's own, so they are not escaped."""
    personality, instructions = agent.personality, agent.instructions
    if isinstance(personality, dict):
        personality = _bullets([f"{trait}: {as_text(one)}" for trait, one in personality.items()])
    sections = {
        "Personality": personality,
        "Instructions": "\n\n".join(instructions)
        if isinstance(instructions, list)
        else instructions,
        "Capabilities": _bullets(agent.capabilities),
        "Memory": _bullets(_policy_in_words(agent.memory_policy)),
    }
    parts = [
        " ".join(filter(None, (f"You are {agent.name}.", agent.description))),
        *(f"## {title}\n\n{text}" for title, text in sections.items() if text),
    ]
    return AgentInstructions(agent.id, agent.version, "\n\n".join(parts))


def evolve(agent: Agent | None, entry: Entry) -> Agent:
    event, now = entry.event, entry.recorded_at
    if agent is None:
        return Agent(**entry.record_fields(), **_definition(event), version=1, updated_at=now)
    agent = replace(agent, version=agent.version + 1, updated_at=now)
    if isinstance(event, AgentDeleted):
        return replace(agent, deleted=True)
    return replace(agent, deleted=False, **_definition(event))


def _definition(source: object) -> dict[str, Json]:
    return {name: getattr(source, name) for name in AgentChange.__struct_fields__}


def _policy_in_words(policy: MemoryPolicy) -> list[str]:
    """Only what departs from the default."""
    lines = []
    if policy.allowed_predicates is not None:
        lines.append(
            f"Predicates that you may store: {', '.join(policy.allowed_predicates) or 'none'}."
        )
    if policy.min_confidence:
        lines.append(f"Store only facts with a confidence of at least {policy.min_confidence:g}.")
    if policy.on_conflict != "ask":
        winner = "newer" if policy.on_conflict == "newest_wins" else "more confident"
        lines.append(f"When two facts conflict, the {winner} one is kept.")
    return lines


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
