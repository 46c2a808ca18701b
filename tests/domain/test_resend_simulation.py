"""Seeded chats without ids or times, sent in every way, lose no turn."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from ledger.domain.conversations import branches, resends
from ledger.domain.conversations.conversations import turns_of
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.memories.memory_events import TurnAbandoned
from ledger.wire.conversations import Message, NewMessages

STOCK = {
    "user": ["yes", "yes", "no", "continue", "Please give me another example"],
    "assistant": ["Done.", "Anything else I can help you with?"],
}


class Thread:
    """A `resends.Conversation` in memory, for short threads."""

    def __init__(self):
        self.rows, self.memories, self.length = [], [], 0

    def at(self, place):
        return self.span(place, 1)

    def span(self, start, most):
        return self.rows[start : start + most]

    def with_keys(self, keys):
        return {}

    def memory(self, stored):
        return self.memories[stored.place]

    def add(self, messages):
        turns = turns_of(NewMessages(messages=messages), WHOLE_TENANT)
        plan = resends.plan(turns, self, is_thread=True)
        for event in branches.switch(turns, plan, self):
            self.memories[event.id].abandoned = isinstance(event, TurnAbandoned)
        for turn, _versions in plan.turns:
            place, by_user = self.length, turn.role == "user"
            marks = by_user, plan.resent, 0
            self.rows.append(resends.StoredTurn(place, place, turn.digest, None, *marks, None))
            fields = {"user_id": None, "agent_id": None, "status": "active", "abandoned": False}
            self.memories.append(
                SimpleNamespace(id=place, role=turn.role, text=turn.text, **fields)
            )
            self.length += 1


def steps(seed, regenerating):
    """Each message, and whether it takes the place of the one before."""
    rng = random.Random(seed)
    for number in range(rng.randint(4, 8)):
        for role in STOCK:
            text = rng.choice(STOCK[role]) if rng.random() < 0.4 else f"What {role} says, {number}"
            yield Message(role=role, content=text), False
        if regenerating and rng.random() < 0.1:
            yield Message(role="assistant", content=f"Another try at answer {number}"), True


def simulate(window, cadence, regenerating):
    """Of 200 chats, the turns lost, the turns doubled, and the answers regenerated."""
    lost = doubled = regenerated = 0
    for seed in range(200):
        thread, history, unsent, said = Thread(), [], [], Counter()
        for message, replaces in steps(seed, regenerating):
            history[len(history) - replaces :] = [message]
            unsent.append(message)
            said[message.content] += 1
            regenerated += replaces
            if cadence == "message" or message.role == "assistant":
                thread.add(history[-window:] if window else unsent)
                unsent = []
        stored = Counter(memory.text for memory in thread.memories)
        lost += (said - stored).total()
        doubled += (stored - said).total()
    return lost, doubled, regenerated


@pytest.mark.parametrize("cadence", ["message", "exchange"])
@pytest.mark.parametrize("window", [None, 2, 3, 4, 5, 6, 1000])
def test_no_turn_is_lost_and_only_regenerating_can_double_one(window, cadence):
    assert simulate(window, cadence, regenerating=False) == (0, 0, 0)
    lost, doubled, regenerated = simulate(window, cadence, regenerating=True)
    assert lost == 0
    # A regenerated exchange that is sent alone looks like a question that is asked again.
    assert doubled <= {None: 0, 2: regenerated}.get(window, regenerated // 3)
