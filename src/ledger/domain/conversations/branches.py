"""Which turns a request abandons, when it goes on from an earlier turn of its thread.

They are marked and not retracted, because the user may go back to them, and because a request
can look like an edit without being one.
"""

from collections.abc import Iterable, Iterator, Sequence

from ledger.domain.conversations.conversations import Turn
from ledger.domain.conversations.resends import Conversation, ResendPlan, StoredTurn
from ledger.domain.core.events import Event
from ledger.domain.core.scope import owner_of
from ledger.domain.memories.memory_events import TurnAbandoned, TurnResumed
from ledger.wire.conversations import MOST_MESSAGES
from ledger.wire.memories import Memory


def switch(turns: Sequence[Turn], plan: ResendPlan, conversation: Conversation) -> list[Event]:
    """Abandon the turns after the point where the request leaves the thread, and resume its own."""
    known = [(index, place) for index, place in enumerate(plan.places) if place is not None]
    if not known or not plan.turns or plan.places[-1] is not None:
        return []
    fork_index, fork = known[-1]
    if fork == conversation.length - 1:
        return []
    resumed: list[Memory] = []
    for index, place in reversed(known):
        abandoned = [turn for turn in _kept(conversation.at(place), conversation) if turn.abandoned]
        if not abandoned:
            fork_index, fork = index, place
            break
        resumed += abandoned
        fork_index, fork = index - 1, place - 1
    own = {place for _index, place in known}
    later = [each for each in conversation.span(fork + 1, MOST_MESSAGES) if each.place not in own]
    if not _takes_place_of(turns[fork_index + 1], later, conversation):
        return []
    left = [turn for turn in _kept(later, conversation) if not turn.abandoned]
    return [
        *(TurnAbandoned(id=turn.id, owner=owner_of(turn)) for turn in left),
        *(TurnResumed(id=turn.id, owner=owner_of(turn)) for turn in resumed),
    ]


def _takes_place_of(turn: Turn, later: Sequence[StoredTurn], conversation: Conversation) -> bool:
    """An edit or a new answer has the old one's speaker. Anyone else only spoke in between."""
    for stored in later:
        memory = conversation.memory(stored)
        if memory is None:
            return bool(stored.by_user) == (turn.role == "user")
        if not memory.abandoned:
            return (memory.role, memory.user_id) == (turn.role, turn.owner.user_id)
    return False


def _kept(turns: Iterable[StoredTurn], conversation: Conversation) -> Iterator[Memory]:
    for stored in turns:
        if (memory := conversation.memory(stored)) and memory.status != "retracted":
            yield memory
