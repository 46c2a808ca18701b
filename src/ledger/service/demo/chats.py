"""A conversation whose proposals are written in the story. The ledger's own rules check them."""

from collections.abc import Sequence
from itertools import cycle

from ledger.domain.intake.proposals import SourceTurn, TurnChecks
from ledger.projections.beliefs.beliefs import known_of
from ledger.service.conversations import messages
from ledger.service.demo.stage import Stage
from ledger.service.engine.findings import Findings
from ledger.service.extraction import runs
from ledger.service.extraction.planning import Passage
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json
from ledger.wire.conversations import Message, MessageRole, NewMessages

_EXTRACTOR = "demo-script"
_ROLES: tuple[MessageRole, ...] = ("user", "assistant")


class DemoTurn:
    """A turn, and what a model would propose on reading it. A reply `saw` some records."""

    def __init__(self, text: str, *facts: Json, saw: list[str] | None = None) -> None:
        self.text = text
        self.facts = facts
        self.saw = saw


def fact(predicate: str, value: str, quote: str, replaces: str | None = None) -> Json:
    act = "add" if replaces is None else "change"
    claim = {"subject": "user", "predicate": predicate, "value": value, "confidence": 0.95}
    return {"act": act, **claim, "replaces": replaces, "quote": quote}


def chat(
    stage: Stage, user: str, agent: str, thread: str, said: Sequence[DemoTurn]
) -> list[Belief]:
    """The user and the agent speak by turns. Gives the user's beliefs that hold afterwards."""
    position = stage.view().position
    sent = [
        Message(role=role, content=turn.text)
        if turn.saw is None
        else Message(role=role, content=turn.text, evidence=turn.saw, seen_position=position)
        for role, turn in zip(cycle(_ROLES), said)
    ]
    request = NewMessages(messages=sent, thread=thread, user_id=user, agent_id=agent, extract=False)
    passage = Passage(
        [SourceTurn(one) for one in stage.run(messages.store, request).items], [], room=0
    )
    screen = TurnChecks(passage.said, passage.new, stage.view().settings.limits)
    screened = [screen(proposal) for one in said for proposal in one.facts]
    stage.run(runs.finish, Findings(runs.RunResult(passage, _EXTRACTOR, screened=screened)))
    return known_of(stage.view(), user).all()
