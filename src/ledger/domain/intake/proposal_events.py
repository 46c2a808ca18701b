"""The events that carry out a proposal's plan."""

from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import (
    BeliefAsserted,
    BeliefCorrected,
    BeliefEnded,
    BeliefReinforced,
    BeliefRetracted,
    BeliefSuperseded,
)
from ledger.domain.beliefs.beliefs import restated
from ledger.domain.core.confidence import score_of
from ledger.domain.core.events import Event
from ledger.domain.core.scope import owner_of
from ledger.domain.ids import Mint
from ledger.domain.intake import plans
from ledger.domain.intake.plans import CalledOff
from ledger.domain.intake.proposal_effects import Fact, Plan, when_said
from ledger.wire.beliefs import Belief


def carry_out(fact: Fact, plan: Plan, mint: Mint, item_id: Mint) -> tuple[str, list[Event]]:
    """Gives the belief that is made, repeated or ended.

    item_id: gives the id of the proposal's item, were it to follow that many events.
    """
    first = plans.events_of(plan.called_off) if plan.called_off else []
    for remainder in plan.sequel.dropped:
        first += plans.events_of(CalledOff(remainder, None))
    count = len(first) + len(plan.replaced)
    if fact.proposal.act == "end":
        ended = [_ended(belief, plan) for belief in plan.replaced]
        return plan.displaced[-1].id, [*first, *ended, *_remainders(fact, plan, None, mint, count)]
    if plan.repeated:
        last: list[Event] = [_reinforced(fact, plan.repeated)]
    else:
        total = count + 1 + len(plan.sequel.resumptions)
        new = asserted(fact, plan, mint(after=count), item_id(after=total))
        last = [new, *_remainders(fact, plan, new, mint, count + 1)]
    replaced = (_replaced(belief, plan, last[0].id) for belief in plan.replaced)
    return last[0].id, [*first, *replaced, *last]


def _remainders(
    fact: Fact, plan: Plan, new: BeliefAsserted | None, mint: Mint, count: int
) -> list[Event]:
    """They follow `count` events. Each has a time at which it was said, since it begins later."""
    events: list[Event] = []
    for after, resumed in enumerate(plan.sequel.resumptions, count):
        name, start, end = mint(after=after), resumed.start, resumed.end
        if resumed.belief is not None:
            event = restated(resumed.belief, name, start, end)
            events.append(replace(event, said_at=event.said_at or fact.said_at))
        elif new is not None:
            again = replace(new, id=name, supersedes=None, restates=new.id)
            events.append(replace(again, valid_from=start, valid_to=end))
    return events


def _ended(belief: Belief, plan: Plan) -> Event:
    if plan.corrects:
        return BeliefRetracted(id=belief.id, owner=owner_of(belief))
    assert plan.start is not None
    return BeliefEnded(id=belief.id, owner=owner_of(belief), valid_to=plan.start)


def _replaced(belief: Belief, plan: Plan, successor: str) -> Event:
    owner = owner_of(belief)
    if plan.corrects:
        return BeliefCorrected(id=belief.id, owner=owner, superseded_by=successor)
    assert plan.start is not None
    return BeliefSuperseded(id=belief.id, owner=owner, superseded_by=successor, valid_to=plan.start)


def _reinforced(fact: Fact, belief: Belief) -> BeliefReinforced:
    event = BeliefReinforced(id=belief.id, owner=owner_of(belief))
    event.derived_from = tuple(dict.fromkeys((*belief.derived_from, *fact.turn_ids)))
    if fact.said_at.micros > when_said(belief):
        event.said_at = fact.said_at
    if fact.proposal.confidence is not None:
        event.confidence = max(belief.confidence, score_of(fact.proposal.confidence))
    return event


def asserted(fact: Fact, plan: Plan, belief_id: str, item_id: str | None = None) -> BeliefAsserted:
    slot = fact.slot
    new = BeliefAsserted(
        id=belief_id,
        owner=slot.owner,
        subject=slot.subject,
        predicate=slot.predicate,
        value=fact.proposal.value,
        confidence=score_of(fact.proposal.confidence),
        valid_from=plan.start,
        valid_to=plan.end,
        source="derived",
        derived_from=fact.turn_ids,
        project=slot.project,
        cardinality=fact.cardinality,
        extractor=fact.extractor,
        proposal_id=item_id,
        said_at=fact.said_at,
    )
    if plan.replaced:
        old = plan.replaced[-1]
        new.supersedes, new.pinned, new.visibility = old.id, old.pinned, old.visibility
        new.tags, new.metadata = old.tags, old.metadata
    return new
