"""Record, resolve and read signals."""

from statistics import fmean

from ledger.domain.core.values import MILLION
from ledger.domain.people import signals as rules
from ledger.projections.people import signals as model
from ledger.projections.people.signals import SIGNALS
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.presenting import present, present_all
from ledger.store.models.rows import Rows, read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Page, Past
from ledger.wire.errors import ValidationError
from ledger.wire.signals import (
    NewSignal,
    SeriesQuery,
    Signal,
    SignalBucket,
    SignalQuery,
    SignalResolution,
    SignalSnapshot,
)
from ledger.wire.time import HOUR, Time, micros_of


@serves(endpoints.SIGNALS_RECORD)
@writes("signals.record")
def record(write: Write, command: NewSignal) -> Signal:
    """Record a signal."""
    owner = write.scope.owner_for(command)
    open_signals: list[Signal] = []
    if command.resolve_conflicting and command.type in rules.POSITIVE:
        rows = write.view().rows(SIGNALS).rather("open").among("type", sorted(rules.NEGATIVE))
        user_id = rules.require_user(owner.user_id)
        open_signals = rows.where(
            user_id=user_id, about_subject=command.about_subject, resolved=0
        ).all()
    half_life = write.settings.signal_half_life_hours.get(
        command.type, rules.DEFAULT_HALF_LIFE_HOURS
    )
    event = rules.record(command, owner, half_life, write.now, write.mint(SIGNALS))
    write.emit([event])
    signal = write.written(SIGNALS, event.id)
    write.emit(rules.resolve_conflicting(signal, open_signals[::-1]))
    return present(write, SIGNALS, signal)


@serves(endpoints.SIGNALS_RESOLVE)
@writes("signals.resolve")
def resolve(write: Write, signal_id: str, command: SignalResolution) -> Signal:
    """Resolve a signal. It no longer shows, but still counts towards the trajectory."""
    signal = write.get_to_change(SIGNALS, signal_id)
    if command.resolved_by is not None and write.find(SIGNALS, command.resolved_by) is None:
        raise ValidationError(f"no signal has the id {command.resolved_by}", field="resolved_by")
    write.emit(rules.resolve(signal, command.resolved_by))
    return present(write, SIGNALS, write.written(SIGNALS, signal_id))


@serves(endpoints.SIGNALS_GET)
@reads()
def get(view: View, signal_id: str, _query: Past) -> Signal:
    """Read a signal, resolved or not."""
    return present(view, SIGNALS, view.get(SIGNALS, signal_id))


@serves(endpoints.SIGNALS_SNAPSHOT)
@reads()
def snapshot(view: View, query: SignalQuery) -> SignalSnapshot:
    """Read a user's unresolved signals, trajectory and mean intensity."""
    start = view.now.micros - round(query.window_hours * HOUR)

    def window() -> Rows[Signal]:
        rows = _of_user(view, query.user_id).between("occurred_at", start, None)
        return rows.where(type=query.type, about_subject=query.about_subject)

    readings = model.readings(window())
    current = [
        rules.decayed(one.intensity, one.half_life_hours, view.now.micros - one.occurred_at)
        for one in readings
        if not one.resolved
    ]
    shown = (
        window().where(resolved=0).all(order="occurred_at", limit=query.limit) if current else []
    )
    return SignalSnapshot(
        signals=present_all(view, SIGNALS, shown),
        trajectory=rules.trajectory([one.signed_millionths for one in readings]),
        aggregate_intensity=fmean(current) if current else 0.0,
    )


@serves(endpoints.SIGNALS_SERIES)
@reads()
def series(view: View, query: SeriesQuery) -> Page[SignalBucket]:
    """Count a user's signals by hour or day, in UTC. Empty buckets are left out."""
    rows = _of_user(view, query.user_id)
    rows.between("occurred_at", micros_of(query.from_), micros_of(query.to))
    rows.between("occurred_at", None, read_cursor(query.cursor)[0] if query.cursor else None)
    found = model.buckets(rows, query.bucket, query.limit + 1)
    shown = found[: query.limit]
    return Page(
        [SignalBucket(Time.from_micros(at), n, total / (n * MILLION)) for at, n, total in shown],
        write_cursor(shown[-1][0]) if len(found) > len(shown) else None,
    )


def _of_user(view: View, user_id: str | None) -> Rows[Signal]:
    return view.rows(SIGNALS).where(user_id=rules.require_user(user_id or view.scope.user_id))
