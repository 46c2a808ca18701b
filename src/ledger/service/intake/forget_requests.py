"""Carry out a user's request to forget, which a model has passed on."""

from collections.abc import Sequence

from msgspec.structs import replace

from ledger.domain.beliefs.beliefs import is_protected
from ledger.domain.intake import proposal_events
from ledger.domain.intake.proposal_effects import Fact, Plan
from ledger.domain.intake.quotes import Words
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting
from ledger.wire.beliefs import Belief
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory

_REASON = "the user asked for it"


def forget(write: Write, beliefs: Sequence[Belief], answered: IntakeItem | None = None) -> Belief:
    """Unless a person has `answered` a held request, it spares what only a person may remove."""
    for belief in beliefs:
        found = forgetting.plan(write.view(), belief, by_model=answered is None)
        taken = [record for record in found.taken if answered is None or record.id != answered.id]
        forgetting.loosen(write, found)
        forgetting.retract(write, taken, _REASON)
    return write.written(BELIEFS, beliefs[-1].id)


def allow(write: Write, fact: Fact, belief: Belief, item: IntakeItem) -> Belief:
    """Carry out a held request."""
    turns = (write.find(MEMORIES, name) for name in item.derived_from)
    stating = [turn for turn in turns if turn and Words(turn.content).support(belief.value)]
    return forget(write, [*_just_said(write, fact, stating), belief], item)


def with_what_was_just_said(write: Write, fact: Fact, plan: Plan, turns: Sequence[Memory]) -> Plan:
    """The request, or a turn just before it, may have the value too. Unless it is held, they go."""
    if any(map(is_protected, plan.replaced)):
        return plan
    return replace(plan, replaced=[*_just_said(write, fact, turns), *plan.replaced])


def _just_said(write: Write, fact: Fact, turns: Sequence[Memory]) -> list[Belief]:
    """No belief is derived from these turns yet. One is made, so that they are forgotten as its."""
    found = (write.find(MEMORIES, turn.id) for turn in turns)
    standing = tuple(turn.id for turn in found if turn and turn.status != "retracted")
    if not standing:
        return []
    said = replace(fact, turn_ids=standing, cardinality="many")
    event = proposal_events.asserted(said, Plan(start=fact.said_at), write.mint(BELIEFS)())
    write.emit([event])
    return [write.written(BELIEFS, event.id)]
