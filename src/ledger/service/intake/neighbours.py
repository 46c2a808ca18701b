"""The beliefs that a candidate or a proposal is judged against, oldest first.

They are those of its user, project, subject and predicate that an agent sees.
"""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ledger.domain.beliefs.beliefs import Claim, Slot, is_void, slot_of
from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.core.scope import Owner
from ledger.domain.core.validity import FOREVER, end_of, start_of
from ledger.domain.intake.proposal_effects import (
    JUST_AFTER_MICROS,
    Fact,
    is_planned,
    spellings,
    when_said,
)
from ledger.projections.beliefs import slots
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.service.engine.write import Write
from ledger.store.models.unit_of_work import UnitOfWork
from ledger.wire.beliefs import Assertion, Belief

_MOST_OF_A_SUBJECT = 500


def of_candidate(write: Write, claim: Claim, agent_id: str) -> list[Belief]:
    """Its likes, and in a `one` slot what holds at its start and what follows."""
    unit, start = write.unit(BELIEFS), start_of(claim.valid_from)
    found = slots.alike(unit, claim)
    if claim.cardinality == "one":
        user_id = claim.slot.owner.user_id
        own, shared = (replace(claim.slot, owner=Owner(user_id, one)) for one in (agent_id, None))
        owned = slots.around(unit, own, start)
        found += owned + slots.around(unit, shared, start)
        # The agent's own hides the shared ones that begin before its end.
        ends = (end_of(one.valid_to) for one in owned if start_of(one.valid_from) <= start)
        if start < (hidden_until := max(ends, default=start)) < FOREVER:
            found += slots.around(unit, shared, hidden_until - 1)
    return _seen_by(agent_id, found)


def of_proposal(write: Write, fact: Fact) -> list[Belief]:
    """Its likes at any time, and in a `one` slot what is near each time that a plan may look at."""
    unit, slot, proposal = write.unit(BELIEFS), fact.slot, fact.proposal
    found: list[Belief] = []
    values = (*spellings(proposal.value), *spellings(proposal.replaces))
    for value in values:
        assertion = Assertion(subject=slot.subject, predicate=slot.predicate, value=value)
        claim = Claim(assertion, slot, fact.said_at, fact.cardinality)
        found += slots.alike(unit, claim, ever=True)
    if values and fact.cardinality == "one":
        alike = list(found)
        for agent_id in dict.fromkeys((slot.owner.agent_id, None)):
            own = replace(slot, owner=Owner(slot.owner.user_id, agent_id))
            found += _around_turn(unit, own, fact, alike)
    unfollowed = slots.oldest_first(found)
    while unfollowed:
        known = {belief.id for belief in found}
        for belief in unfollowed:
            if not is_void(belief):
                found += _beside_a_plan(write, belief, fact)
        # A remainder may give way, so what follows it counts too.
        unfollowed = slots.oldest_first(b for b in found if b.restates and b.id not in known)
    return _seen_by(slot.owner.agent_id, found)


def of_subject(write: Write, fact: Fact) -> list[Belief]:
    """Newest first, those under any predicate that were known and not over when it was said."""
    slot, said = fact.slot, fact.said_at
    rows = write.view().rows(BELIEFS).where(subject=slot.subject, user_id=slot.owner.user_id)
    return [
        belief
        for belief in rows.between("valid_to", said.micros + 1, None).all(limit=_MOST_OF_A_SUBJECT)
        if belief.project == slot.project and belief.agent_id in (None, slot.owner.agent_id)
        if not is_unindexed(belief)
        and (when_said(belief) <= said.micros or is_planned(belief, said))
    ]


def _beside_a_plan(write: Write, belief: Belief, fact: Fact) -> list[Belief]:
    """To call off a belief that has yet to begin takes the one before it, and what follows."""
    names, found = [], []
    if is_planned(belief, fact.said_at):
        names.append(belief.supersedes)
        if fact.cardinality == "one" and belief.valid_to is not None:
            found = slots.around(write.unit(BELIEFS), slot_of(belief), belief.valid_to.micros)
    elif end_of(belief.valid_to) > fact.said_at.micros and fact.cardinality == "many":
        names.append(belief.superseded_by)
    linked = (write.find(BELIEFS, name) for name in names if name)
    return [*found, *(other for other in linked if other and other.predicate == belief.predicate)]


def _around_turn(
    unit: UnitOfWork[Belief], slot: Slot, fact: Fact, alike: Sequence[Belief]
) -> Iterator[Belief]:
    said = fact.said_at.micros
    dated = start_of(fact.proposal.valid_from or fact.said_at)
    for near in _onwards(unit, slot, said, said + JUST_AFTER_MICROS + 1):
        yield from near
    if dated < said:
        for near in _onwards(unit, slot, dated, said):
            yield from near
            # One is enough to show that something else held in between.
            if any(dated < end_of(one.valid_to) <= said for one in near):
                break
    # It may begin on a later date, or just after one that it replaces and that has yet to begin.
    starts = {dated, dated + 1} if dated > said else set()
    for one in alike:
        if one.said_at and one.said_at.micros <= said < start_of(one.valid_from):
            starts.add(start_of(one.valid_from) + 1)
    for start in sorted(starts):
        yield from slots.around(unit, slot, start)


def _onwards(unit: UnitOfWork[Belief], slot: Slot, start: int, end: int) -> Iterator[list[Belief]]:
    """What is around `start`, and then around each beginning up to `end`."""
    while start <= end:
        yield (near := slots.around(unit, slot, start))
        starts = (start_of(one.valid_from) for one in near)
        start = min((one for one in starts if one > start), default=FOREVER)


def _seen_by(agent_id: str | None, beliefs: Iterable[Belief]) -> list[Belief]:
    return slots.oldest_first(one for one in beliefs if one.agent_id in (None, agent_id))
