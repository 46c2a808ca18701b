"""Whose signals there are, and how one user's have moved."""

from bisect import bisect_left
from statistics import fmean
from typing import Literal

from msgspec import Struct

from ledger.domain.core.values import MILLION
from ledger.domain.people.signals import trajectory
from ledger.projections.browsing import directory
from ledger.projections.people.signals import SIGNALS, readings
from ledger.service.engine.use_cases import reads
from ledger.store.models.presenting import present_page
from ledger.store.models.view import View
from ledger.wire.common import Page, PagedPast, Past
from ledger.wire.signals import Signal, Trajectory
from ledger.wire.time import DAY, HOUR, Time

Bucket = Literal["hour", "day"]

_SIZE_AND_COUNT = {"hour": (HOUR, 48), "day": (DAY, 30)}
_EARLIEST = Time.of("0001-01-01").micros


class TrendQuery(Past, kw_only=True):
    bucket: Bucket = "day"
    window_hours: int


class UserSignals(Struct, frozen=True):
    """How many signals one user has. Unless it `is_whole`, there are more than `count`."""

    user_id: str
    count: int
    is_whole: bool


class SignalPeriod(Struct, frozen=True):
    """One user's signals in one period.

    `mean_intensity` is signed. `trajectory` is over the window before the period's end.
    """

    start: Time
    count: int
    mean_intensity: float | None
    trajectory: Trajectory


@reads()
def users(view: View, query: PagedPast) -> Page[UserSignals]:
    """List the users who have signals, by name."""
    found = directory.users_with_signals(view, query.cursor or "", query.limit + 1)
    shown = [UserSignals(one.key, len(one.records), one.is_whole) for one in found[: query.limit]]
    return Page(shown, found[-1].key if len(found) > query.limit else None)


@reads()
def query(view: View, user_id: str, query: PagedPast) -> Page[Signal]:
    """List a user's signals, resolved ones too."""
    rows = view.rows(SIGNALS).where(user_id=user_id)
    page = rows.page(query.cursor, query.limit, order="occurred_at")
    return present_page(view, SIGNALS, page)


@reads()
def trend(view: View, user_id: str, query: TrendQuery) -> list[SignalPeriod]:
    """Give the 30 days or 48 hours up to a user's latest signal, oldest first."""
    latest = view.rows(SIGNALS).where(user_id=user_id).all(order="occurred_at", limit=1)
    if not latest:
        return []
    size, count = _SIZE_AND_COUNT[query.bucket]
    window = query.window_hours * HOUR
    end = (latest[0].occurred_at.micros // size + 1) * size
    starts = range(max(end - count * size, _EARLIEST), end, size)
    rows = view.rows(SIGNALS).where(user_id=user_id)
    found = readings(rows.between("occurred_at", starts[0] - window, None))
    times, signed = [one.occurred_at for one in found], [one.signed_millionths for one in found]

    def between(start: int, end: int) -> list[int]:
        return signed[bisect_left(times, start) : bisect_left(times, end)]

    return [
        SignalPeriod(
            Time.from_micros(start),
            len(own := between(start, start + size)),
            fmean(own) / MILLION if own else None,
            trajectory(between(min(start + size, view.now.micros) - window, start + size)),
        )
        for start in starts
    ]
