"""From a decision or reply back to what it rested on, and from a belief to what rests on it."""

from dataclasses import replace

from msgspec.structs import asdict

from ledger.domain.conversations.replies import unpack
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.projections.beliefs.beliefs import BELIEFS, holding
from ledger.projections.conversations import replies
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES
from ledger.projections.memories.memories import MEMORIES
from ledger.service.core.changes import changed_fields
from ledger.service.engine.use_cases import reads, serves
from ledger.service.intake.agents import instructions_in
from ledger.store.models.erasure import Found, at_positions, referring_to
from ledger.store.models.presenting import present, present_all
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Scoped
from ledger.wire.decisions import Decision
from ledger.wire.hindsight import (
    AnyRecord,
    DecisionReplay,
    DecisionReplayQuery,
    Evidence,
    Impact,
    SeenRecord,
    TurnReplay,
)


@serves(endpoints.DECISIONS_REPLAY)
@reads()
def replay_decision(view: View, decision_id: str, query: DecisionReplayQuery) -> DecisionReplay:
    """Show a decision, its outcome, and each piece of evidence as it stood then and stands now."""
    return replayed(view, decision_id, query.subject)


def replayed(
    view: View, decision_id: str, subject: str | None, most_beliefs: int | None = None
) -> DecisionReplay:
    decision = present(view, DECISIONS, view.get(DECISIONS, decision_id))
    then = view.at_position(decision.seen_position)
    return DecisionReplay(
        decision=decision,
        outcome=view.find(OUTCOMES, decision.verdict.outcome_id) if decision.verdict else None,
        position=decision.seen_position,
        evidence=[_evidence(then, view, cited) for cited in decision.evidence],
        beliefs=_held(then, decision, subject or decision.subject, most_beliefs),
        instructions=instructions_in(then, decision.agent_id or decision.written_by.agent_id),
    )


@serves(endpoints.MEMORIES_REPLAY)
@reads()
def replay_turn(view: View, memory_id: str, _query: Scoped) -> TurnReplay:
    """Show a reply, the turn that it answers, and each record that it saw, then and now."""
    turn = view.get(MEMORIES, memory_id)
    event = replies.event_of(view, turn)
    evidence = []
    if event is not None and event.seen_position is not None:
        evidence = _seen(view.at_position(event.seen_position), view, unpack(event.evidence))
    return TurnReplay(
        turn=present(view, MEMORIES, turn),
        answers=present_all(view, MEMORIES, replies.answered_by(view, turn)),
        position=turn.seen_position,
        position_inferred=event is not None and event.seen_position_inferred,
        evidence=evidence,
    )


@serves(endpoints.BELIEFS_IMPACT)
@reads()
def impact(view: View, belief_id: str, _query: Scoped) -> Impact:
    """List all that is derived from a belief, and the decisions and replies that saw any of it."""
    found = derived_from(view, belief_id)
    seen = [view.get(BELIEFS, belief_id), *(derived.record for derived in found.values())]
    turns = replies.replies_that_saw(view, seen)[::-1]
    found |= {one.record.id: one for one in referring_to(view, [belief_id, *found], ["cites"])}
    newest_first = sorted(found.values(), key=lambda one: -one.record.position)
    shown = [(table, present(view, table, record)) for table, record in newest_first]
    return Impact(
        [record for table, record in shown if table is DECISIONS],
        [record for table, record in shown if table is BELIEFS],
        [AnyRecord(t.kind, record) for t, record in shown if t not in (DECISIONS, BELIEFS)],
        present_all(view, MEMORIES, turns),
    )


def derived_from(view: View, belief_id: str) -> dict[str, Found]:
    """By id, however indirectly."""
    reached = {view.get(BELIEFS, belief_id).id}
    found: dict[str, Found] = {}
    sources = [belief_id]
    while derived := {
        one.record.id: one
        for one in referring_to(view, sources, ["derives"])
        if one.record.id not in reached
    }:
        found |= derived
        reached |= derived.keys()
        sources = list(derived)
    return found


def _seen(then: View, now: View, positions: list[int]) -> list[SeenRecord]:
    """What the reader may not see is left out. What is erased leaves a gap."""
    in_tenant = at_positions(replace(now, scope=WHOLE_TENANT), positions)
    ids = {found.record.position: found.record.id for found in in_tenant}
    seen = []
    for position in positions:
        if position not in ids:
            seen.append(SeenRecord(position, None, None, None, None, []))
        elif (cited := _evidence(then, now, ids[position])).now is not None:
            seen.append(SeenRecord(position, **asdict(cited)))
    return seen


def _evidence(then: View, now: View, record_id: str) -> Evidence:
    found = now.find_any(record_id)
    if found is None:
        return Evidence(record_id, None, None, None, [])
    table, current = found
    earlier, today = then.find(table, record_id), present(now, table, current)
    if earlier is None:
        return Evidence(record_id, table.kind, None, today, [])
    # Both are presented at one time, so that mere decay is no change.
    changed = changed_fields(present(now, table, earlier), today)
    return Evidence(record_id, table.kind, present(then, table, earlier), today, changed)


def _held(then: View, decision: Decision, subject: str | None, limit: int | None) -> list[Belief]:
    if subject is None:
        return []
    # The agent's clock may be behind the ledger's.
    rows = holding(then, max(then.now, decision.decided_at)).where(subject=subject)
    return [present(then, BELIEFS, belief) for belief in rows.all(limit=limit)]
