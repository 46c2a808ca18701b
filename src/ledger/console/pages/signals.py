"""What a user felt, over time."""

from typing import Literal

from ledger.console.axes import TimeAxis
from ledger.console.visit import Paging, Screen, Shown, Visit
from ledger.service.browsing import signals, subjects
from ledger.service.browsing.signals import Bucket, TrendQuery
from ledger.service.people.signals import snapshot
from ledger.wire.common import Name, PagedPast
from ledger.wire.signals import SignalQuery


class SignalsQuery(Paging, kw_only=True):
    """The query of the signals page.

    `users_from` is where the list of users starts. `window` is a trajectory's, in hours.
    """

    user: Name | None = None
    users_from: Name | None = None
    bucket: Bucket = "day"
    window: Literal[72, 168, 720, 2160] = 72


async def page(visit: Visit, given: SignalsQuery) -> Shown:
    as_of, span = visit.as_of, await visit.ask(subjects.span)
    users = await visit.ask(
        signals.users, PagedPast(as_of=as_of, cursor=given.users_from, limit=12)
    )
    user = given.user or next((one.user_id for one in users.items), None)
    periods = []
    if user is not None:
        trend = TrendQuery(as_of=as_of, bucket=given.bucket, window_hours=given.window)
        periods = await visit.ask(signals.trend, user, trend)
    if user is None or not periods:
        return Shown("signals.html", span=span, users=users, user=user, periods=[])
    first, last = periods[0].start.micros, periods[-1].start.micros
    return Shown(
        "signals.html",
        span=span,
        users=users,
        user=user,
        bucket=given.bucket,
        window=given.window,
        periods=periods,
        axis=TimeAxis(first, last + max((last - first) // max(len(periods) - 1, 1), 1)),
        snapshot=await visit.ask(
            snapshot, SignalQuery(as_of=as_of, user_id=user, window_hours=given.window, limit=1)
        ),
        signals=await visit.ask(
            signals.query, user, PagedPast(as_of=as_of, cursor=given.cursor, limit=25)
        ),
    )


SCREENS = [Screen("GET", "/signals", page, SignalsQuery, travels=True, typed=("user",))]
