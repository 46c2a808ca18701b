"""What an add, a change, a correction or an end does to the beliefs of one slot.

Turns arrive in any order, so each belief has a time at which it was said. An act displaces only
what was said no later than its own turn.
"""

from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from ledger.domain.beliefs.belief_events import (
    BeliefAsserted,
    BeliefCorrected,
    BeliefEnded,
    BeliefReinforced,
    BeliefRetracted,
    BeliefSuperseded,
)
from ledger.domain.beliefs.beliefs import Slot, is_void
from ledger.domain.core.confidence import score_of
from ledger.domain.core.events import Event
from ledger.domain.core.likeness import as_text, likeness
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.domain.ids import Mint
from ledger.domain.intake.intake import IntakeVerdict, against_policy, contest, last_retracted
from ledger.domain.intake.proposals import Proposal
from ledger.wire.agents import MemoryPolicy
from ledger.wire.beliefs import Belief, Cardinality
from ledger.wire.common import Json
from ledger.wire.time import Time

JUST_AFTER_MICROS = 1000
"""Each change said at one time begins a microsecond after the last, so within this of its turn."""


class Fact(Struct, frozen=True, kw_only=True):
    """A proposal, with what its turn settles."""

    proposal: Proposal
    slot: Slot
    cardinality: Cardinality
    turn_ids: tuple[str, ...]
    said_at: Time
    extractor: str


class Plan(Struct, frozen=True, kw_only=True):
    """What a proposal would do to the beliefs of its slot.

    `replaced` give way from `start` or, if it `corrects`, altogether.

    repeated: has the value already, so no belief is made.
    newer: holds another value of a `one` slot, and was said later.
    """

    start: Time | None
    end: Time | None = None
    replaced: Sequence[Belief] = ()
    repeated: Belief | None = None
    newer: Belief | None = None
    corrects: bool = False

    @property
    def concerns(self) -> Belief | None:
        return self.replaced[-1] if self.replaced else self.newer or self.repeated


def spellings(value: Json) -> list[Json]:
    """A model that is shown 7 may name it as "7", or the other way round."""
    if not isinstance(value, str):
        return [] if value is None else [value, as_text(value)]
    with suppress(msgspec.DecodeError, RecursionError):
        return [value, msgspec.json.decode(value)]
    return [value]


def plan(fact: Fact, neighbours: Sequence[Belief]) -> Plan:
    proposal, is_one = fact.proposal, fact.cardinality == "one"
    standing = [belief for belief in neighbours if not is_void(belief)]
    older = [belief for belief in standing if _said(belief) <= fact.said_at.micros]
    starts = (start_of(belief.valid_from) for belief in older)
    said = fact.said_at.micros
    turn = max([said, *(one for one in starts if one <= said + JUST_AFTER_MICROS)])
    dated = proposal.valid_from.micros if proposal.valid_from else turn
    # It holds when it is said, or from a later date, whatever earlier date it began on.
    moment = max(dated, turn)
    live = [belief for belief in standing if end_of(belief.valid_to) > moment]
    holding = [belief for belief in live if start_of(belief.valid_from) <= moment]
    if is_one:
        holding = [belief for belief in holding if belief.agent_id is not None] or holding

    if proposal.act == "end":
        ended = [belief for belief in _named(proposal.value, older) if belief in live]
        return Plan(start=Time.from_micros(_start(dated, turn, ended)), replaced=ended)
    same = _named(proposal.value, standing)
    named = [belief for belief in _named(proposal.replaces, older) if belief not in same]
    rivals = [belief for belief in holding if is_one and belief not in same]
    if proposal.act == "correct":
        if proposal.replaces is None:
            named = [belief for belief in rivals if belief in older]
        if named:
            return _correction([one for one in named if one in live] or named[-1:], same)
    if newer := [belief for belief in rivals if belief not in older]:
        return Plan(start=None, newer=newer[-1])

    named = [one for one in named if proposal.act != "add" and one in live and one not in rivals]
    replaced = [*named, *rivals]
    if is_one and any(dated < end_of(belief.valid_to) <= moment for belief in standing):
        dated = moment  # What held in between is not rewritten.
    start = _start(dated, turn, replaced)
    replaced = [belief for belief in replaced if end_of(belief.valid_to) > start]
    later = [one for one in live if start_of(one.valid_from) > start and one not in replaced]
    following = min(later, key=lambda one: start_of(one.valid_from), default=None)
    # Said again later, or rather, said later and stored first.
    again = [one for one in later if one not in older and (not is_one or one is following)]
    repeats = [one for one in same if one in holding or (one in again and not rivals)]
    return Plan(
        start=Time.from_micros(start),
        end=following.valid_from if following and is_one else None,
        replaced=replaced,
        repeated=repeats[0] if repeats else None,
    )


def judge(
    fact: Fact, plan: Plan, neighbours: Sequence[Belief], policy: MemoryPolicy
) -> IntakeVerdict:
    """The checks that need the beliefs. Unless it is held or rejected, the plan is carried out."""
    proposal, confidence = fact.proposal, score_of(fact.proposal.confidence)
    for belief in plan.replaced:
        if belief.pinned or belief.source == "human":
            return IntakeVerdict("conflict", "protected", against=belief)
    if refused := against_policy(proposal.predicate, confidence, policy):
        return refused
    if proposal.value is None:
        return IntakeVerdict("rejected", "invalid", detail="it has no value")
    if proposal.act == "end":
        if not plan.replaced:
            return IntakeVerdict(
                "rejected", "invalid", detail="no such belief held when it was said"
            )
        return IntakeVerdict("accepted", "new")
    if plan.repeated:
        return IntakeVerdict("reinforced", "duplicate")
    if retracted := last_retracted(_named(proposal.value, neighbours)):
        return IntakeVerdict("conflict", "matches_retracted", against=retracted)
    if plan.newer:
        detail = "the belief was said later than this turn"
        return IntakeVerdict("conflict", "contradicts", against=plan.newer, detail=detail)
    if proposal.act != "add" or not plan.replaced:
        return IntakeVerdict("accepted", "new")
    return contest(confidence, plan.replaced, policy)


def carry_out(fact: Fact, plan: Plan, mint: Mint, item_id: Mint) -> tuple[str, list[Event]]:
    """Gives the belief that is made, repeated or ended.

    item_id: gives the id of the proposal's item, were it to follow that many events.
    """
    if fact.proposal.act == "end":
        return plan.replaced[-1].id, [_ended(belief, plan) for belief in plan.replaced]
    count = len(plan.replaced)
    if plan.repeated:
        last: Event = _reinforced(fact, plan.repeated)
    else:
        last = _asserted(fact, plan, mint(after=count), item_id(after=count + 1))
    return last.id, [*(_replaced(belief, plan, last.id) for belief in plan.replaced), last]


def _said(belief: Belief) -> int:
    """A belief that came from no turn counts as said when it began."""
    return start_of(belief.said_at or belief.valid_from)


def _named(value: Json, beliefs: Sequence[Belief]) -> list[Belief]:
    wanted = set(map(likeness, spellings(value)))
    return [belief for belief in beliefs if likeness(belief.value) in wanted]


def _start(dated: int, turn: int, replaced: Sequence[Belief]) -> int:
    """A date at or before the old belief's start would make a correction of a change."""
    latest = max((start_of(belief.valid_from) for belief in replaced), default=dated - 1)
    return dated if dated > latest else max(turn, latest + 1)


def _correction(wrong: Sequence[Belief], same: Sequence[Belief]) -> Plan:
    start, end = wrong[-1].valid_from, wrong[-1].valid_to
    overlapping = [
        belief
        for belief in same
        if start_of(belief.valid_from) < end_of(end) <= end_of(belief.valid_to)
    ]
    repeated = overlapping[0] if overlapping else None
    return Plan(start=start, end=end, replaced=wrong, repeated=repeated, corrects=True)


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
    if fact.said_at.micros > _said(belief):
        event.said_at = fact.said_at
    if fact.proposal.confidence is not None:
        event.confidence = max(belief.confidence, score_of(fact.proposal.confidence))
    return event


def _asserted(fact: Fact, plan: Plan, belief_id: str, item_id: str) -> BeliefAsserted:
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
