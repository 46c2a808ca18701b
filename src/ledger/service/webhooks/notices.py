"""Finds the events that give rise to each notice."""

from collections import defaultdict
from collections.abc import Sequence

from ledger.domain.webhooks import notices as rules
from ledger.domain.webhooks.notices import WINDOW_MICROS, Felt
from ledger.projections.decisions.decisions import DECISIONS
from ledger.projections.intake.intake import INTAKE
from ledger.projections.people.signals import SIGNALS
from ledger.service.decisions import reflex
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.store.models.view import View
from ledger.wire.log import EventLine
from ledger.wire.signals import Signal
from ledger.wire.time import HOUR


def positions_of(
    ledger: Ledger, caller: Caller, notice: str, events: Sequence[EventLine], reflex_target: float
) -> set[int]:
    """Those of the events that give rise to the notice. An erased event gives rise to none."""
    sources = [event for event in events if event.type == rules.SOURCES[notice]]
    records = sorted({event.record for event in sources})
    if not records:
        return set()
    if notice == rules.REFLEX_SUSPENDED:
        found = _suspensions(ledger, caller, records, reflex_target)
        return found & {event.position for event in sources}
    with ledger.view(caller) as view:
        if notice == rules.SIGNALS_COOLING:
            signals = view.rows(SIGNALS).at(records)
            return {signal.position for signal in signals if _began_cooling(view, signal)}
        items = view.rows(INTAKE).at(records)
    return {item.position for item in items if item.status == "conflict" and not item.resolution}


def _began_cooling(view: View, signal: Signal) -> bool:
    """As things stood when it was recorded, so a late delivery says the same as a prompt one."""
    now, c = signal.recorded_at.micros, SIGNALS.c
    if signal.occurred_at.micros < now - WINDOW_MICROS:
        return False
    rows = view.rows(SIGNALS).where(user_id=signal.user_id).through("user")
    # It reaches back to the window of the signal before, and on to those dated a little ahead.
    rows.between("occurred_at", now - 2 * WINDOW_MICROS, now + HOUR)
    found = sorted(rows.values(c.record, c.occurred_at, c.signed_millionths))
    *earlier, newest = (Felt(*felt) for record, *felt in found if record <= signal.position)
    return rules.turned_to_cooling(earlier, newest, now)


def _suspensions(ledger: Ledger, caller: Caller, records: list[int], target: float) -> set[int]:
    """Every suspension of the questions that these decisions are about."""
    questions = defaultdict(set)
    with ledger.view(caller) as view:
        for decision in view.rows(DECISIONS).at(records):
            if decision.verdict is not None and not decision.verdict.correct:
                questions[decision.policy].add(decision.question)
    return {
        position
        for policy, asked in questions.items()
        for question in asked
        for position in reflex.suspensions(ledger, caller, policy, question, target)
    }
