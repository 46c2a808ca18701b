"""Agent definitions, and the instructions that are composed from them."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType, field

from ledger.wire.common import Fraction, Id, Input, Json, Name, Record, Text
from ledger.wire.time import Time

OnConflict = Literal["ask", "newest_wins", "more_confident_wins"]
Personality = Text | dict[str, Json]
"""Prose, or traits by name."""
Instructions = Text | list[Text]
"""One text, or paragraphs."""


class MemoryPolicy(Input, kw_only=True):
    """What intake does with an agent's candidates. Null `allowed_predicates` allows all."""

    on_conflict: OnConflict = "ask"
    min_confidence: Fraction = 0.0
    allowed_predicates: list[Name] | None = None


class NewAgent(Input, kw_only=True):
    """An agent's definition, to be stored.

    `id` is the `agent_id` that the definition governs. Left out, one is minted.
    """

    id: Id | None = None
    name: Name
    description: Text | None = None
    personality: Personality | None = None
    instructions: Instructions | None = None
    model: Name | None = None
    capabilities: list[Text] = field(default_factory=list)
    memory_policy: MemoryPolicy = field(default_factory=MemoryPolicy)


class AgentChange(Input, kw_only=True):
    """A field that is given replaces the old one whole, and null clears it."""

    name: Name | UnsetType = UNSET
    description: Text | UnsetType | None = UNSET
    personality: Personality | UnsetType | None = UNSET
    instructions: Instructions | UnsetType | None = UNSET
    model: Name | UnsetType | None = UNSET
    capabilities: list[Text] | UnsetType = UNSET
    memory_policy: MemoryPolicy | UnsetType = UNSET


class Agent(Record, frozen=True, kw_only=True):
    """An agent's definition. `version` counts its changes, from 1."""

    name: str
    description: str | None
    personality: str | dict[str, Json] | None
    instructions: str | list[str] | None
    model: str | None
    capabilities: list[str]
    memory_policy: MemoryPolicy
    version: int
    updated_at: Time
    deleted: bool = False


class AgentInstructions(Struct, frozen=True):
    """An agent's system prompt.

    `instructions` is the composed system prompt of that `version` of the agent.
    """

    agent_id: str
    version: int
    instructions: str
