"""Signals, and the figures that a trajectory is computed from."""

from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from ledger.domain.core.values import millionths
from ledger.domain.people import signals
from ledger.projections.core.periods import rounded_down, stretches
from ledger.store.db.sql import TEXT, Row
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable, Reference
from ledger.store.models.rows import Rows
from ledger.wire.signals import Signal
from ledger.wire.time import DAY, HOUR, Time

_BUCKET_MICROS = {"hour": HOUR, "day": DAY}


def _signed_millionths(signal: Signal) -> int:
    return signals.sign_of(signal.type) * millionths(signal.intensity)


def _decayed(signal: Signal, now: Time) -> Signal:
    age = now.micros - signal.occurred_at.micros
    current = signals.decayed(signal.intensity, signal.half_life_hours, age)
    return replace(signal, current_intensity=current)


SIGNALS = RecordTable(
    kind="signal",
    name="signals",
    state=Signal,
    prefix="sig",
    events=[signals.SignalRecorded, signals.SignalResolved],
    evolve=signals.evolve,
    columns=[
        Column("type", TEXT),
        Column("about_subject", TEXT, optional=True),
        Column("occurred_at", value=lambda signal: signal.occurred_at.micros),
        Column("signed_millionths", value=_signed_millionths),
        Column("intensity", sa.Double()),
        Column("half_life_hours", sa.Double()),
        Column("resolved", value=lambda signal: int(signal.resolved)),
    ],
    indexes={
        "user": ("user_id", "occurred_at"),
        "open": ("user_id", "until", "resolved", "type"),
        "about": ("about_subject", "user_id", "occurred_at"),
    },
    subjects=["about_subject"],
    about_user=True,
    references=[Reference("resolved_by")],
    presenter=lambda reader, found: [_decayed(one, reader.now) for one in found],
)
PROJECTION = Projection("signals", version=1, records=[SIGNALS])


class Reading(NamedTuple):
    occurred_at: int
    signed_millionths: int
    intensity: float
    half_life_hours: float
    resolved: int


_s = SIGNALS.c
_READING = tuple(_s[name] for name in Reading._fields)
_COUNT_AND_SUM = (sa.func.count(), sa.func.sum(_s.signed_millionths))
_BUCKET = {name: rounded_down(_s.occurred_at, size) for name, size in _BUCKET_MICROS.items()}
_NEWEST_BUCKET = {name: bucket.desc() for name, bucket in _BUCKET.items()}


def readings(rows: Rows[Signal]) -> list[Reading]:
    """Oldest first."""
    return list(map(Reading._make, rows.values(*_READING, order_by=(_s.occurred_at, _s.record))))


def buckets(rows: Rows[Signal], size: str, limit: int) -> list[tuple[int, int, int]]:
    """Start, count and sum of signed millionths, newest first."""
    found: list[Row] = []
    for stretch in stretches(rows, "occurred_at", _BUCKET_MICROS[size], limit):
        found += stretch.values(
            _BUCKET[size],
            *_COUNT_AND_SUM,
            group_by=(_BUCKET[size],),
            order_by=(_NEWEST_BUCKET[size],),
            limit=limit - len(found),
        )
        if len(found) == limit:
            break
    return [(start, count, int(total)) for start, count, total in found]
