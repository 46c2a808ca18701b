"""Signals: their events, their rules, decay and trajectory."""

from collections.abc import Sequence

from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.core.values import millionths
from ledger.domain.ids import Mint
from ledger.wire.errors import ValidationError
from ledger.wire.signals import NewSignal, Signal, SignalType, Trajectory
from ledger.wire.time import HOUR, MINUTE, Time

POSITIVE: frozenset[SignalType] = frozenset({"excitement", "satisfaction", "gratitude"})
NEGATIVE: frozenset[SignalType] = frozenset({"frustration", "concern", "confusion", "tension"})
DEFAULT_HALF_LIFE_HOURS = 24.0

_CLOCK_SKEW = 5 * MINUTE
_TREND = millionths(0.15)


class SignalRecorded(Event, kw_only=True):
    TYPE = "signal.recorded"
    STARTS_RECORD = True

    type: SignalType
    content: str
    intensity: float
    half_life_hours: float
    occurred_at: Time
    about_subject: str | None = None


class SignalResolved(Event, kw_only=True):
    TYPE = "signal.resolved"

    resolved_by: str | None = None


def sign_of(kind: SignalType) -> int:
    return (kind in POSITIVE) - (kind in NEGATIVE)


def require_user(user_id: str | None) -> str:
    if user_id is None:
        raise ValidationError("is required, unless the scope names a user", field="user_id")
    return user_id


def record(
    command: NewSignal, owner: Owner, half_life_hours: float, now: Time, mint: Mint
) -> SignalRecorded:
    require_user(owner.user_id)
    occurred_at = command.occurred_at or now
    if occurred_at.micros > now.micros + _CLOCK_SKEW:
        raise ValidationError("is more than 5 minutes in the future", field="occurred_at")
    return SignalRecorded(
        id=mint(),
        owner=owner,
        type=command.type,
        content=command.content,
        intensity=float(command.intensity),
        half_life_hours=half_life_hours,
        occurred_at=occurred_at,
        about_subject=command.about_subject,
    )


def resolve(signal: Signal, resolved_by: str | None) -> list[Event]:
    """Resolving twice is harmless, because clients retry."""
    if signal.resolved:
        return []
    return [SignalResolved(id=signal.id, owner=owner_of(signal), resolved_by=resolved_by)]


def resolve_conflicting(new: Signal, same_user: Sequence[Signal]) -> list[Event]:
    """A positive signal resolves the earlier negative ones about the same subject."""
    return [
        event
        for old in same_user
        if new.type in POSITIVE and old.type in NEGATIVE
        if old.about_subject == new.about_subject and old.occurred_at <= new.occurred_at
        for event in resolve(old, new.id)
    ]


def decayed(intensity: float, half_life_hours: float, age_micros: int) -> float:
    return float(intensity * 2 ** (-max(age_micros, 0) / HOUR / half_life_hours))


def trajectory(signed_millionths: Sequence[int]) -> Trajectory:
    """Compare the later half, with the middle one, to the earlier. Exact, so 0.15 is stable."""
    if len(signed_millionths) < 2:
        return "stable" if signed_millionths else "neutral"
    half = len(signed_millionths) // 2
    earlier, later = signed_millionths[:half], signed_millionths[half:]
    change = sum(later) * len(earlier) - sum(earlier) * len(later)
    if abs(change) <= _TREND * len(earlier) * len(later):
        return "stable"
    return "warming" if change > 0 else "cooling"


def evolve(signal: Signal | None, entry: Entry) -> Signal:
    event = entry.event
    if isinstance(event, SignalRecorded):
        return Signal(
            **entry.record_fields(),
            type=event.type,
            content=event.content,
            intensity=event.intensity,
            current_intensity=event.intensity,
            half_life_hours=event.half_life_hours,
            about_subject=event.about_subject,
            occurred_at=event.occurred_at,
        )
    assert signal is not None and isinstance(event, SignalResolved)
    return replace(
        signal, resolved=True, resolved_at=entry.recorded_at, resolved_by=event.resolved_by
    )
