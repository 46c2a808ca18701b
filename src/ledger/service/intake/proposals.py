"""Admit a model's proposals as intake items, and carry out those that pass or are let through."""

from msgspec import UNSET
from msgspec.structs import replace

from ledger.domain.beliefs.beliefs import Slot
from ledger.domain.core.confidence import score_of
from ledger.domain.core.scope import owner_of
from ledger.domain.extraction.extraction import Effect
from ledger.domain.ids import Mint
from ledger.domain.intake import proposal_effects
from ledger.domain.intake.intake import IntakeVerdict
from ledger.domain.intake.intake_events import IntakeDecided
from ledger.domain.intake.proposal_effects import Fact, Plan
from ledger.domain.intake.proposals import Proposal, Screened
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.intake.intake import INTAKE
from ledger.service.beliefs import predicates
from ledger.service.core.calendars import calendar_of
from ledger.service.engine.write import Write
from ledger.service.intake import agents, neighbours
from ledger.wire.agents import MemoryPolicy
from ledger.wire.beliefs import Belief
from ledger.wire.errors import ConflictError
from ledger.wire.intake import HeldAttributes, IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.time import Time


class Proposals:
    """One extractor's, within one write."""

    def __init__(self, write: Write, extractor: str) -> None:
        self._write = write
        self._extractor = extractor

    def admit(self, screened: Screened) -> Effect:
        write, turn = self._write, screened.turns[-1]
        after, proposal = write.appender.position, screened.proposal
        predicate = predicates.rule(write, proposal.predicate)
        proposal = replace(proposal, predicate=predicate.name)
        if self._is_today_before_midnight_utc(proposal.valid_from, turn):
            proposal = replace(proposal, valid_from=None)
        fact = Fact(
            proposal=proposal,
            slot=Slot(owner_of(turn), turn.project, proposal.subject, proposal.predicate),
            cardinality=predicate.cardinality,
            turn_ids=tuple(one.id for one in screened.turns),
            said_at=turn.occurred_at,
            extractor=self._extractor,
        )
        near = neighbours.of_proposal(self._write, fact)
        plan = proposal_effects.plan(fact, near)
        if screened.reason is None:
            verdict = proposal_effects.judge(fact, plan, near, self._policy_for(turn))
        elif screened.reason in ("unsupported", "speaker"):
            verdict = IntakeVerdict("conflict", screened.reason, against=plan.concerns)
        else:
            # It may be a belief that the model was shown, and must then be erased with it.
            verdict = IntakeVerdict("rejected", screened.reason, (), plan.repeated, screened.detail)
        belief, altered = None, []
        if verdict.status in ("accepted", "reinforced"):
            belief = self._carry_out(fact, plan, write.mint(INTAKE))
            altered = [*plan.replaced, *filter(None, [plan.repeated])]
        decided = _decided(fact, verdict, belief, turn, write.mint(INTAKE)())
        write.emit([decided])
        return Effect(
            after=after,
            item=write.appender.position,
            status=verdict.status,
            confidence=decided.confidence,
            made=belief.position if belief and belief.position > after else None,
            altered=tuple(one.position for one in altered),
        )

    def overrule(self, item: IntakeItem, corrects: bool) -> Belief:
        """Carry out a held proposal against what stands today: its own act, or a correction."""
        fact = self._fact_of(item, corrects)
        plan = proposal_effects.plan(fact, neighbours.of_proposal(self._write, fact))
        if plan.newer:
            undated = replace(fact.proposal, valid_from=None)
            fact = replace(fact, proposal=undated, said_at=self._write.now)
            plan = proposal_effects.plan(fact, neighbours.of_proposal(self._write, fact))
        if plan.newer or (item.act == "end" and not plan.replaced):
            raise ConflictError(f"the belief that {item.id} is about has changed since")
        if corrects and item.act == "end":
            plan = replace(plan, corrects=True)
        return self._carry_out(fact, plan, lambda after=0: item.id)

    def _is_today_before_midnight_utc(self, start: Time | None, turn: Memory) -> bool:
        """East of Greenwich, the user's day begins before its date does, and the fact holds."""
        if start is None or not start.is_date or start <= turn.occurred_at:
            return False
        calendar = calendar_of(self._write.view(), turn.user_id)
        return start.as_given == calendar.day(turn.occurred_at, turn.utc_offset_minutes)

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
        belief_id, events = proposal_effects.carry_out(
            fact, plan, self._write.mint(BELIEFS), item_id
        )
        self._write.emit(events)
        return self._write.written(BELIEFS, belief_id)

    def _policy_for(self, turn: Memory) -> MemoryPolicy:
        """An agent's policy also governs what it shares."""
        agent_id = turn.agent_id or turn.written_by.agent_id
        return agents.policy_of(self._write, agent_id) if agent_id else MemoryPolicy()


def _decided(
    fact: Fact, verdict: IntakeVerdict, belief: Belief | None, turn: Memory, item_id: str
) -> IntakeDecided:
    """Only a held item names the value that it replaces: erasing that belief takes such an item."""
    proposal, against = fact.proposal, verdict.against
    related, is_held = belief or against, verdict.status == "conflict"
    is_allowed = verdict.reason != "predicate_not_allowed"
    attributes = HeldAttributes(
        shared=turn.agent_id is None, valid_from=proposal.valid_from or UNSET, project=turn.project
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
