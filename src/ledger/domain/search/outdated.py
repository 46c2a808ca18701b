"""A memory is outdated when a belief that is derived from it no longer holds."""

from collections.abc import Sequence

from ledger.domain.beliefs.beliefs import is_void, slot_of
from ledger.domain.core.likeness import as_text, folded_text
from ledger.domain.core.validity import end_of
from ledger.domain.core.values import canonical
from ledger.domain.intake.quotes import Words
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory
from ledger.wire.time import Time


def is_over(belief: Belief, now: Time) -> bool:
    return is_void(belief) or end_of(belief.valid_to) <= now.micros


def outdating(facts: Sequence[Belief], now: Time) -> list[Belief]:
    """Those of one memory's beliefs that no longer hold.

    What an undo retracted does not count, nor does a belief that was restored or has resumed.
    """
    over = [one for one in facts if is_over(one, now) and not one.undone]
    if not over:
        return []
    standing = {(slot_of(one), canonical(one.value)) for one in facts if not is_over(one, now)}
    return [one for one in over if (slot_of(one), canonical(one.value)) not in standing]


def echoes(
    reply: Memory, words: Words, source: Memory, fact: Belief, current: Sequence[Belief]
) -> bool:
    """Whether a reply repeats a value that `source` gave, and nothing that holds instead.

    A bare number means the same thing only within a thread.
    """
    if reply.user_id != source.user_id or reply.occurred_at < source.occurred_at:
        return False
    if reply.thread != source.thread and not any(map(str.isalpha, as_text(fact.value))):
        return False
    return words.support(fact.value) and not any(words.support(one.value) for one in current)


def takes_place_of(holder: Belief, chain: Sequence[Belief], agent_id: str | None) -> bool:
    """For a reader who is this agent. `chain` is a belief, then some that replaced it in turn.

    Among many values, only one that the chain has had takes its place.
    """
    last = chain[-1]
    is_alike = all(
        getattr(holder, name) == getattr(last, name) for name in ("user_id", "project", "subject")
    ) and folded_text(holder.predicate) == folded_text(last.predicate)
    if not is_alike or (agent_id is None and holder.agent_id != last.agent_id):
        return False
    if "one" in (holder.cardinality, last.cardinality):
        return True
    return canonical(holder.value) in {canonical(one.value) for one in chain}
