"""What an agent knew when it decided or replied, and what a wrong belief has touched."""

from msgspec import Struct, field

from ledger.wire.agents import AgentInstructions
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json, Name, Scoped
from ledger.wire.decisions import Decision, Outcome
from ledger.wire.memories import Memory


class DecisionReplayQuery(Scoped, kw_only=True):
    """A request to see what was known when a decision was made.

    `subject` is whose beliefs to show beside the evidence; by default, the decision's.
    """

    subject: Name | None = None


class Evidence(Struct, frozen=True):
    """A cited record, of any `kind`, at the decision's position and today.

    `then` is null if it was recorded later. If it has been erased, so are `now` and `kind`.
    `changed` names the fields that later events changed.
    """

    id: str
    kind: str | None
    then: Json
    now: Json
    changed: list[str]


class DecisionReplay(Struct, frozen=True, kw_only=True):
    """A decision, with what was known when it was made.

    `beliefs` are those about the subject that held at `position`, whether cited or not.

    `instructions` are those that the deciding agent had then, if it had a definition.
    """

    decision: Decision
    outcome: Outcome | None
    position: int
    evidence: list[Evidence]
    beliefs: list[Belief]
    instructions: AgentInstructions | None


class SeenRecord(Struct, frozen=True):
    """A record that a reply saw, of any `kind`, at the reply's position and today.

    `then` is null if it was recorded later. Of one that has been erased, only `position` is left.
    `changed` names the fields that later events changed.
    """

    position: int
    id: str | None
    kind: str | None
    then: Json
    now: Json
    changed: list[str]


class TurnReplay(Struct, frozen=True, kw_only=True):
    """A reply, with what its model had been given.

    `answers` is the user's turn that it answers, in all its parts.

    `position` is how far the log had been read, or null if the message said nothing of that. With
    `position_inferred`, the message had evidence alone, and it is where the log stood on arrival.
    """

    turn: Memory
    answers: list[Memory]
    position: int | None
    position_inferred: bool
    evidence: list[SeenRecord]


class AnyRecord(Struct, frozen=True):
    kind: str
    record: Json


class Impact(Struct, frozen=True):
    """What rests on a belief.

    Each list is newest first. `turns` are the replies that saw it, or what is derived from it.
    `others` has the rest of what is neither a decision nor a belief.
    """

    decisions: list[Decision]
    beliefs: list[Belief]
    others: list[AnyRecord]
    turns: list[Memory] = field(default_factory=list)
