"""Emotional signals and their trajectory."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ledger.wire.common import (
    Fraction,
    Id,
    Limit,
    Name,
    Owned,
    PagedPast,
    Past,
    Record,
    Scoped,
    Text,
)
from ledger.wire.time import Time

SignalType = Literal[
    "excitement",
    "satisfaction",
    "gratitude",
    "frustration",
    "concern",
    "confusion",
    "tension",
    "sentiment",
]
Trajectory = Literal["neutral", "stable", "warming", "cooling"]


class NewSignal(Owned, kw_only=True):
    """A signal, to be recorded. `user_id` is required unless the scope names the user."""

    type: SignalType
    content: Text
    intensity: Fraction = 0.7
    about_subject: Name | None = None
    resolve_conflicting: bool = False
    occurred_at: Time | None = None


class SignalResolution(Scoped, kw_only=True):
    resolved_by: Id | None = None


class SignalQuery(Past, kw_only=True):
    window_hours: Annotated[float, Meta(gt=0, le=1_000_000)] = 72
    type: SignalType | None = None
    about_subject: Name | None = None
    limit: Limit = 100


class SeriesQuery(PagedPast, kw_only=True):
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None
    bucket: Literal["hour", "day"] = "day"


class Signal(Record, frozen=True, kw_only=True):
    type: SignalType
    content: str
    intensity: float
    current_intensity: float
    half_life_hours: float
    about_subject: str | None
    occurred_at: Time
    resolved: bool = False
    resolved_at: Time | None = None
    resolved_by: str | None = None


class SignalSnapshot(Struct, frozen=True):
    signals: list[Signal]
    trajectory: Trajectory
    aggregate_intensity: float


class SignalBucket(Struct, frozen=True):
    """The signals of one period. `mean_intensity` is signed: negative signals count below zero."""

    start: Time
    count: int
    mean_intensity: float
