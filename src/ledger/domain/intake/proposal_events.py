"""The events that carry out a proposal's plan."""

from ledger.domain.beliefs.belief_events import (
    BeliefAsserted,
    BeliefCorrected,
    BeliefEnded,
    BeliefReinforced,
    BeliefRetracted,
    BeliefSuperseded,
)
from ledger.domain.core.confidence import score_of
from ledger.domain.core.events import Event
from ledger.domain.core.scope import owner_of
from ledger.domain.ids import Mint
from ledger.domain.intake import plans
from ledger.domain.intake.proposal_effects import Fact, Plan, when_said
from ledger.wire.beliefs import Belief


def carry_out(fact: Fact, plan: Plan, mint: Mint, item_id: Mint) -> tuple[str, list[Event]]:
    """Gives the belief that is made, repeated or ended.

    item_id: gives the id of the proposal's item, were it to follow that many events.
    """
    first = plans.events_of(plan.called_off) if plan.called_off else []
    if fact.proposal.act == "end":
        return plan.displaced[-1].id, [*first, *(_ended(belief, plan) for belief in plan.replaced)]
    count = len(first) + len(plan.replaced)
    if plan.repeated:
        last: Event = _reinforced(fact, plan.repeated)
    else:
        last = asserted(fact, plan, mint(after=count), item_id(after=count + 1))
    replaced = (_replaced(belief, plan, last.id) for belief in plan.replaced)
    return last.id, [*first, *replaced, last]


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
