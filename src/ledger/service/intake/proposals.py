"""Admit a model's proposals as intake items, and carry out those that pass or are let through."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from ledger.domain.beliefs.beliefs import Slot, is_void
from ledger.domain.core.confidence import score_of
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import end_of
from ledger.domain.extraction.extraction import Effect
from ledger.domain.ids import Mint
from ledger.domain.intake import (
    proposal_dates,
    proposal_effects,
    proposal_events,
    replaced,
    support,
)
from ledger.domain.intake.intake import IntakeVerdict
from ledger.domain.intake.intake_events import IntakeDecided
from ledger.domain.intake.proposal_effects import Fact, Plan
from ledger.domain.intake.proposals import Proposal, Screened
from ledger.domain.intake.replaced import Meant
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.intake.intake import INTAKE
from ledger.service.beliefs import predicates
from ledger.service.core.calendars import calendar_of
from ledger.service.engine.write import Write
from ledger.service.intake import agents, forget_requests, neighbours
from ledger.wire.agents import MemoryPolicy
from ledger.wire.beliefs import Belief
from ledger.wire.errors import ConflictError
from ledger.wire.intake import HeldAttributes, IntakeItem
from ledger.wire.memories import Memory

_HELD = ("unsupported", "not_stated", "speaker")


class Proposals:
    """One extractor's, within one write."""

    def __init__(self, write: Write, extractor: str) -> None:
        self._write = write
        self._extractor = extractor

    def admit(self, screened: Screened) -> Effect:
        write, turn = self._write, screened.turns[-1]
        after = write.appender.position
        fact = self._fact(screened.proposal, screened.turns)
        near = neighbours.of_proposal(write, fact)
        plan, meant = proposal_effects.plan(fact, near), None
        if screened.reason in (None, *_HELD) and _misses(fact, plan, near):
            meant = self._meant(fact, turn)
        if meant and meant.belief and meant.is_sure:
            fact = self._aimed_at(meant.belief, fact)
            near = neighbours.of_proposal(write, fact)
            plan, meant = proposal_effects.plan(fact, near), None
        if fact.proposal.act == "forget" and not (meant or screened.reason):
            plan = forget_requests.with_what_was_just_said(write, fact, plan, screened.stated_in)
        verdict = self._verdict(screened, fact, plan, near, meant)
        belief, altered = None, []
        if verdict.status == "accepted" and fact.proposal.act == "forget":
            belief = forget_requests.forget(write, plan.replaced)
        elif verdict.status in ("accepted", "reinforced"):
            belief, altered = self._carry_out(fact, plan, write.mint(INTAKE)), plan.altered
        decided = _decided(fact, verdict, belief, turn, write.mint(INTAKE)())
        write.emit([decided])
        is_made = belief is not None and belief.position > after and not is_void(belief)
        return Effect(
            after=after,
            item=write.appender.position,
            status=verdict.status,
            confidence=decided.confidence,
            made=belief.position if belief and is_made else None,
            altered=tuple(one.position for one in altered),
        )

    def overrule(self, item: IntakeItem, corrects: bool) -> Belief:
        """Carry out a held proposal against what stands today: its own act, or a correction."""
        fact = self._fact_of(item, corrects)
        against = self._write.find(BELIEFS, item.belief_id) if item.belief_id else None
        if item.act == "forget":
            if against is None:
                raise ConflictError(f"{item.id} names no belief to forget")
            return forget_requests.allow(self._write, fact, against, item)
        if against and (item.reason == "unmatched" or against.predicate != item.predicate):
            fact = self._against(against, fact)
        plan = proposal_effects.plan(fact, neighbours.of_proposal(self._write, fact))
        if plan.newer:
            undated = replace(fact.proposal, valid_from=None)
            fact = replace(fact, proposal=undated, said_at=self._write.now)
            plan = proposal_effects.plan(fact, neighbours.of_proposal(self._write, fact))
        if plan.newer or plan.refusal or (item.act == "end" and not plan.displaced):
            raise ConflictError(f"the belief that {item.id} is about has changed since")
        if corrects and item.act == "end":
            plan = replace(plan, corrects=True)
        return self._carry_out(fact, plan, lambda after=0: item.id)

    def _verdict(
        self,
        screened: Screened,
        fact: Fact,
        plan: Plan,
        near: Sequence[Belief],
        unsure: Meant | None,
    ) -> IntakeVerdict:
        reason, proposal = screened.reason, fact.proposal
        if reason not in (None, *_HELD):
            # It may be a belief that the model was shown, and must then be erased with it.
            return IntakeVerdict("rejected", reason, (), plan.repeated, screened.detail)
        likely = unsure.belief if unsure else None
        olds = [*(plan.altered if plan.displaced else ()), *filter(None, [likely])]
        if screened.borrowed and not any(
            support.is_an_edit(proposal.value, old.value, screened.borrowed, proposal.quote)
            for old in olds
        ):
            return IntakeVerdict("conflict", "unsupported", against=plan.concerns)
        if reason is not None:
            return IntakeVerdict("conflict", reason, (), plan.concerns, screened.detail)
        verdict = proposal_effects.judge(fact, plan, near, self._policy_for(screened.turns[-1]))
        finds_nothing = verdict.reason == "invalid" and proposal.act in ("end", "forget")
        if unsure and (verdict.status in ("accepted", "reinforced") or finds_nothing):
            return IntakeVerdict("conflict", "unmatched", against=likely)
        return verdict

    def _fact(self, proposal: Proposal, turns: Sequence[Memory]) -> Fact:
        turn, predicate = turns[-1], predicates.rule(self._write, proposal.predicate)
        if proposal.valid_from or proposal.valid_to:
            calendar = calendar_of(self._write.view(), turn.user_id)
            proposal = proposal_dates.as_meant(proposal, turn, calendar, predicate.cardinality)
        return Fact(
            proposal=replace(proposal, predicate=predicate.name),
            slot=Slot(owner_of(turn), turn.project, proposal.subject, predicate.name),
            cardinality=predicate.cardinality,
            turn_ids=tuple(source.id for source in turns),
            said_at=turn.occurred_at,
            extractor=self._extractor,
        )

    def _meant(self, fact: Fact, turn: Memory) -> Meant | None:
        standing = neighbours.of_subject(self._write, fact)
        is_fixed = predicates.is_fixed(self._write, fact.proposal.predicate)
        return replaced.meant_by(fact.proposal, standing, turn.content, is_fixed_name=is_fixed)

    def _aimed_at(self, belief: Belief, fact: Fact) -> Fact:
        """The fact, naming this belief exactly and, where it can, under the belief's predicate."""
        proposal = fact.proposal
        if proposal.act in ("end", "forget"):
            proposal = replace(proposal, value=belief.value)
        else:
            proposal = replace(proposal, replaces=belief.value)
            is_fixed = predicates.is_fixed(self._write, proposal.predicate)
            is_elsewhere = belief.predicate != proposal.predicate
            if is_elsewhere and (is_fixed or replaced.keeps_its_predicate(proposal, belief)):
                return replace(fact, proposal=proposal, also_replaces=belief)
        return replace(
            fact,
            proposal=replace(proposal, predicate=belief.predicate),
            slot=replace(fact.slot, predicate=belief.predicate),
            cardinality=predicates.cardinality(self._write, belief.predicate),
        )

    def _against(self, belief: Belief, fact: Fact) -> Fact:
        """For a held fact that a person lets displace this belief, if that still holds."""
        if is_void(belief) or end_of(belief.valid_to) <= self._write.now.micros:
            return fact
        if fact.proposal.act == "end" or belief.predicate == fact.slot.predicate:
            return self._aimed_at(belief, fact)
        return replace(fact, also_replaces=belief)

    def _fact_of(self, item: IntakeItem, corrects: bool) -> Fact:
        held, act, replaces = item.attributes, item.act, item.replaces
        assert held is not None and act is not None and item.said_at is not None
        if corrects and act != "end":
            act, replaces = "correct", item.existing_value
        is_later = corrects and item.reason == "contradicts"
        return Fact(
            proposal=Proposal(
                act=act,
                subject=item.subject,
                predicate=item.predicate,
                value=item.value,
                replaces=replaces,
                confidence=item.confidence,
                valid_from=held.valid_from or None,
                valid_to=held.valid_to,
                quote=item.quote or "",
            ),
            slot=Slot(owner_of(item), held.project, item.subject, item.predicate),
            cardinality=predicates.cardinality(self._write, item.predicate),
            turn_ids=item.derived_from,
            # Whoever corrects a belief outranks it, whenever it was said.
            said_at=self._write.now if is_later else item.said_at,
            extractor=self._extractor,
        )

    def _carry_out(self, fact: Fact, plan: Plan, item_id: Mint) -> Belief:
        if fact.proposal.value is None:
            raise ConflictError("the proposal has no value")
        belief_id, events = proposal_events.carry_out(
            fact, plan, self._write.mint(BELIEFS), item_id
        )
        self._write.emit(events)
        return self._write.written(BELIEFS, belief_id)

    def _policy_for(self, turn: Memory) -> MemoryPolicy:
        """An agent's policy also governs what it shares."""
        agent_id = turn.agent_id or turn.written_by.agent_id
        return agents.policy_of(self._write, agent_id) if agent_id else MemoryPolicy()


def _misses(fact: Fact, plan: Plan, near: Sequence[Belief]) -> bool:
    """Whether it should displace a belief, and names none that its slot has ever had."""
    proposal = fact.proposal
    if proposal.act == "add" or proposal.value is None or plan.displaced or plan.newer:
        return False
    if end_of(proposal.valid_to) <= fact.said_at.micros:
        return False
    is_named = bool(proposal_effects.with_value(replaced.old_value(proposal), near))
    return not (is_named or plan.refusal or (plan.repeated and proposal.replaces is None))


def _decided(
    fact: Fact, verdict: IntakeVerdict, belief: Belief | None, turn: Memory, item_id: str
) -> IntakeDecided:
    """Only a held item names the value that it replaces: erasing that belief takes such an item."""
    proposal, against = fact.proposal, verdict.against
    related, is_held = belief or against, verdict.status == "conflict"
    is_allowed = verdict.reason != "predicate_not_allowed"
    attributes = HeldAttributes(
        shared=turn.agent_id is None,
        valid_from=proposal.valid_from or UNSET,
        valid_to=proposal.valid_to,
        project=turn.project,
    )
    return IntakeDecided(
        id=item_id,
        owner=fact.slot.owner,
        correlation_id=turn.thread or turn.id,
        subject=proposal.subject,
        predicate=proposal.predicate,
        value=proposal.value if is_allowed else None,
        confidence=score_of(proposal.confidence),
        status=verdict.status,
        reason=verdict.reason,
        detail=verdict.detail,
        belief_id=related.id if related else None,
        existing_value=against.value if against else None,
        derived_from=fact.turn_ids,
        attributes=attributes if is_held else None,
        extractor=fact.extractor,
        act=proposal.act,
        quote=(proposal.quote or None) if is_allowed else None,
        replaces=proposal.replaces if is_held else None,
        said_at=fact.said_at,
    )
