"""What an add, a change, a correction or an end does to the beliefs of one slot.

Turns arrive in any order, so each belief has a time at which it was said. An act displaces only
what was said no later than its own turn.
"""

from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.beliefs.beliefs import Slot, is_protected, is_void
from ledger.domain.core.confidence import score_of
from ledger.domain.core.likeness import as_text, likeness
from ledger.domain.core.validity import end_of, start_of
from ledger.domain.intake import interruptions, plans
from ledger.domain.intake.intake import IntakeVerdict, against_policy, contest, last_retracted
from ledger.domain.intake.interruptions import Sequel
from ledger.domain.intake.plans import CalledOff
from ledger.domain.intake.proposals import Proposal
from ledger.wire.agents import MemoryPolicy
from ledger.wire.beliefs import Belief, Cardinality
from ledger.wire.common import Json
from ledger.wire.time import Time

JUST_AFTER_MICROS = 1000
"""Each change said at one time begins a microsecond after the last, so within this of its turn."""


class Fact(Struct, frozen=True, kw_only=True):
    """A proposal, with what its turn settles.

    also_replaces: a belief that it displaces without naming it, as under another predicate.
    """

    proposal: Proposal
    slot: Slot
    cardinality: Cardinality
    turn_ids: tuple[str, ...]
    said_at: Time
    extractor: str
    also_replaces: Belief | None = None


class Plan(Struct, frozen=True, kw_only=True):
    """What a proposal would do to the beliefs of its slot.

    `replaced` give way from `start` or, if it `corrects`, altogether.

    repeated: has the value already, so no belief is made.
    newer: holds another value of a `one` slot, and was said later.
    called_off: will not begin after all. That comes first, and the rest applies to what is left.
    sequel: what becomes of a value that is interrupted for a time.
    refusal: why it cannot be carried out.
    """

    start: Time | None
    end: Time | None = None
    replaced: Sequence[Belief] = ()
    repeated: Belief | None = None
    newer: Belief | None = None
    corrects: bool = False
    called_off: CalledOff | None = None
    sequel: Sequel = Sequel()
    refusal: str | None = None

    @property
    def displaced(self) -> list[Belief]:
        called_off = [self.called_off.belief] if self.called_off else []
        return [*self.sequel.dropped, *called_off, *self.replaced]

    @property
    def altered(self) -> list[Belief]:
        resumed = self.called_off.resumed if self.called_off else None
        touched = filter(None, [*self.displaced, resumed, self.repeated])
        return list({belief.id: belief for belief in touched}.values())

    @property
    def concerns(self) -> Belief | None:
        return self.displaced[-1] if self.displaced else self.newer or self.repeated


def spellings(value: Json) -> list[Json]:
    """A model that is shown 7 may name it as "7", or the other way round."""
    if not isinstance(value, str):
        return [] if value is None else [value, as_text(value)]
    with suppress(msgspec.DecodeError, RecursionError):
        return [value, msgspec.json.decode(value)]
    return [value]


def plan(fact: Fact, neighbours: Sequence[Belief]) -> Plan:
    proposal = fact.proposal
    standing = [belief for belief in neighbours if not is_void(belief)]
    if proposal.act == "end" and proposal.valid_to is not None:
        # It may only repeat the belief's own end, as when an appointment is cancelled.
        ends = [end_of(belief.valid_to) for belief in with_value(proposal.value, standing)]
        if all(proposal.valid_to.micros < end for end in ends):
            proposal = replace(proposal, valid_from=proposal.valid_to)
            fact = replace(fact, proposal=proposal)
    if proposal.act == "forget":
        return Plan(start=None, replaced=with_value(proposal.value, standing))
    if proposal.act != "end" and end_of(proposal.valid_to) <= fact.said_at.micros:
        return _of_the_past(fact, standing)
    called_off = None
    if planned := _to_call_off(fact, standing):
        called_off = plans.call_off(planned, standing)
        if proposal.act == "end":
            return Plan(start=None, called_off=called_off)
        resumed = called_off.resumed
        standing = [
            resumed if resumed and belief.id == resumed.id else belief
            for belief in standing
            if belief.id != planned.id
        ]
        fact = replace(fact, proposal=_in_place_of(proposal, called_off))
    return replace(_with_its_sequel(fact, standing), called_off=called_off)


def is_planned(belief: Belief, said_at: Time) -> bool:
    """Whether it was known at that time, and had yet to begin."""
    is_known = (belief.said_at or belief.recorded_at) <= said_at
    return is_known and start_of(belief.valid_from) > said_at.micros + JUST_AFTER_MICROS


def _to_call_off(fact: Fact, standing: Sequence[Belief]) -> Belief | None:
    """A belief that has yet to begin, if the proposal drops it, moves it, or puts another there."""
    proposal = fact.proposal
    if proposal.act == "add":
        return None
    planned = [b for b in standing if is_planned(b, fact.said_at) and not b.restates]
    dated = start_of(proposal.valid_from)
    same = with_value(proposal.value, planned)
    if proposal.act == "end":
        return next((belief for belief in same if dated <= start_of(belief.valid_from)), None)
    if same:
        return same[-1] if proposal.valid_from not in (None, same[-1].valid_from) else None
    is_instead = proposal.act == "correct" or plans.INSTEAD.search(proposal.quote)
    kept = {belief.superseded_by for belief in with_value(proposal.value, standing)}
    for belief in with_value(proposal.replaces, planned):
        if is_instead or dated <= start_of(belief.valid_from):
            return belief
    # "I'm staying in Boston" calls off what was to follow Boston.
    following = (belief for belief in planned if belief.id in kept)
    return next(following, None) if dated <= fact.said_at.micros else None


def _in_place_of(proposal: Proposal, called_off: CalledOff) -> Proposal:
    """It replaces what the plan was to replace and, unless it has a date, on the plan's."""
    before = called_off.resumed
    if before is not None and with_value(proposal.value, [before]):
        return replace(proposal, act="change", replaces=None, valid_from=None)
    start = proposal.valid_from or called_off.belief.valid_from
    old = None if before is None else before.value
    return replace(proposal, act="change", replaces=old, valid_from=start)


def _of_the_past(fact: Fact, standing: Sequence[Belief]) -> Plan:
    """What was over when it was said displaces nothing."""
    start, end = fact.proposal.valid_from, fact.proposal.valid_to
    if start is None or start.micros >= end_of(end):
        return Plan(start=None, refusal="it was over when it was said, and has no earlier start")
    during = [
        belief
        for belief in standing
        if start_of(belief.valid_from) < end_of(end) and start.micros < end_of(belief.valid_to)
    ]
    if same := with_value(fact.proposal.value, during):
        return Plan(start=start, repeated=same[0])
    if during and fact.cardinality == "one":
        return Plan(start=None, refusal="another value held at that time")
    return Plan(start=start, end=end)


def _with_its_sequel(fact: Fact, standing: Sequence[Belief]) -> Plan:
    """A remainder that has yet to begin is nobody's plan, so it bounds nothing and gives way."""
    proposal = fact.proposal
    waiting = [
        belief
        for belief in standing
        if belief.restates and is_planned(belief, fact.said_at) and fact.cardinality == "one"
        if start_of(proposal.valid_from) < start_of(belief.valid_from)
    ]
    others = [belief for belief in standing if belief not in waiting]
    made = _with_its_end(fact, _with_the_unnamed(fact, _in_its_slot(fact, others)))
    if fact.cardinality != "one" or made.repeated or made.newer or made.refusal:
        return made
    old = [belief for belief in made.replaced if belief not in with_value(proposal.value, others)]
    if proposal.act == "end":
        assert made.start is not None
        if not made.replaced:
            return _in_its_slot(fact, standing)
        sequel = interruptions.after_an_end(made.replaced, waiting, made.start)
    elif proposal.valid_to is None or made.end is None:
        sequel = interruptions.after_a_lasting_change(old, waiting, made.end)
    else:
        sequel = interruptions.after_an_interruption(made.replaced, waiting, made.end)
        # Neither a mistake nor the very value that is given an end comes back.
        gone = [belief for belief in made.replaced if made.corrects or belief not in old]
        resumptions = [resumed for resumed in sequel.resumptions if resumed.belief not in gone]
        sequel = replace(sequel, resumptions=resumptions)
    return replace(made, sequel=sequel)


def _with_the_unnamed(fact: Fact, plan: Plan) -> Plan:
    old = fact.also_replaces
    if old is None or plan.newer or any(old.id == belief.id for belief in plan.replaced):
        return plan
    if fact.proposal.act == "correct" and not plan.replaced:
        return replace(plan, start=old.valid_from, replaced=[old], corrects=True)
    replaced = [*plan.replaced, old]
    start = _start(start_of(plan.start), fact.said_at.micros, replaced)
    return replace(plan, start=Time.from_micros(start), replaced=replaced)


def _with_its_end(fact: Fact, plan: Plan) -> Plan:
    """The same value with another end, as of an appointment that has moved, is a new belief."""
    end, same = fact.proposal.valid_to, plan.repeated
    if end is None or plan.newer or fact.proposal.act == "end":
        return plan
    if same is not None:
        is_cut_short = same.superseded_by is not None or when_said(same) > fact.said_at.micros
        if same.valid_to == end or is_cut_short or plan.corrects:
            return plan
        replaced = [*plan.replaced, same]
        start = _start(start_of(plan.start), fact.said_at.micros, replaced)
        plan = replace(plan, start=Time.from_micros(start), replaced=replaced, repeated=None)
    if end.micros <= start_of(plan.start):
        return Plan(start=None, refusal="it ends before it begins")
    return replace(plan, end=end if plan.corrects else min(end, plan.end, key=end_of))


def _in_its_slot(fact: Fact, standing: Sequence[Belief]) -> Plan:
    proposal, is_one = fact.proposal, fact.cardinality == "one"
    older = [belief for belief in standing if when_said(belief) <= fact.said_at.micros]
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
        ended = [belief for belief in with_value(proposal.value, older) if belief in live]
        return Plan(start=Time.from_micros(_start(dated, turn, ended)), replaced=ended)
    same = with_value(proposal.value, standing)
    named = [belief for belief in with_value(proposal.replaces, older) if belief not in same]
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
    for belief in plan.displaced:
        if is_protected(belief):
            return IntakeVerdict("conflict", "protected", against=belief)
    if proposal.act == "forget" and plan.replaced:
        return IntakeVerdict("accepted", "new")
    if refused := against_policy(proposal.predicate, confidence, policy):
        return refused
    if proposal.value is None:
        return IntakeVerdict("rejected", "invalid", detail="it has no value")
    if plan.refusal:
        return IntakeVerdict("rejected", "invalid", detail=plan.refusal)
    if proposal.act in ("end", "forget"):
        if not plan.displaced:
            return IntakeVerdict(
                "rejected", "invalid", detail="no such belief held when it was said"
            )
        return IntakeVerdict("accepted", "new")
    if plan.repeated:
        return IntakeVerdict("reinforced", "duplicate")
    alike = with_value(proposal.value, neighbours)
    if retracted := last_retracted(
        [belief for belief in alike if not plans.was_called_off(belief)]
    ):
        return IntakeVerdict("conflict", "matches_retracted", against=retracted)
    if plan.newer:
        detail = "the belief was said later than this turn"
        return IntakeVerdict("conflict", "contradicts", against=plan.newer, detail=detail)
    rivals = [belief for belief in plan.replaced if belief not in alike]
    if proposal.act != "add" or not rivals:
        return IntakeVerdict("accepted", "new")
    return contest(confidence, rivals, policy)


def when_said(belief: Belief) -> int:
    """A belief that came from no turn counts as said when it began."""
    return start_of(belief.said_at or belief.valid_from)


def with_value(value: Json, beliefs: Sequence[Belief]) -> list[Belief]:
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
