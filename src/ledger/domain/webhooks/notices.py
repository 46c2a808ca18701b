"""Notices: what a webhook can ask for besides events. Each is derived from one type of event."""

from collections.abc import Sequence
from typing import NamedTuple

from ledger.domain.decisions.decision_events import DecisionResolved
from ledger.domain.intake.intake_events import IntakeDecided
from ledger.domain.people.signals import SignalRecorded, trajectory
from ledger.wire.signals import SignalQuery
from ledger.wire.time import HOUR

CONFLICT_WAITING = "conflict.waiting"
SIGNALS_COOLING = "signals.cooling"
REFLEX_SUSPENDED = "reflex.suspended"

SOURCES = {
    CONFLICT_WAITING: IntakeDecided.TYPE,
    SIGNALS_COOLING: SignalRecorded.TYPE,
    REFLEX_SUSPENDED: DecisionResolved.TYPE,
}

WINDOW_MICROS = round(SignalQuery().window_hours * HOUR)


class Felt(NamedTuple):
    """What a signal adds to a trajectory."""

    occurred_at: int
    signed_millionths: int


def turned_to_cooling(earlier: Sequence[Felt], newest: Felt, now: int) -> bool:
    """Whether the user's signals are cooling with the newest, and have not been so all along.

    A trajectory also changes as old signals leave the window. So it is compared both with what it
    was at the signal before, and with what it had become by now.
    """
    if not _is_cooling([*earlier, newest], now):
        return False
    last = max(felt.occurred_at for felt in earlier)
    return not (_is_cooling(earlier, last) and _is_cooling(earlier, now))


def _is_cooling(as_recorded: Sequence[Felt], at: int) -> bool:
    window = [felt for felt in as_recorded if felt.occurred_at >= at - WINDOW_MICROS]
    window.sort(key=lambda felt: felt.occurred_at)
    return trajectory([felt.signed_millionths for felt in window]) == "cooling"
