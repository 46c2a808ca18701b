"""Grouping rows by the hour, the day or another step."""

from collections.abc import Iterator

import sqlalchemy as sa

from ledger.store.db.sql import number
from ledger.store.models.records import R
from ledger.store.models.rows import Rows
from ledger.wire.time import DAY

# SQL divides towards zero, so times are first moved past it, by a whole number of days.
_SHIFT = number(800_000 * DAY)


def rounded_down(value: sa.ColumnElement[int], step: int) -> sa.ColumnElement[int]:
    """`step` must divide a day's microseconds."""
    return (value + _SHIFT).self_group().op("/")(number(step)).self_group() * number(step) - _SHIFT


def stretches(rows: Rows[R], time: str, unit: int, units: int) -> Iterator[Rows[R]]:
    """The rows by stretches of whole units of time, newest first, so that a reader can stop early.

    The first has this many units, and each has twice those of the last. Gaps are skipped.
    """
    end = None
    while newest := rows.copy().between(time, None, end).greatest(time, 1):
        start = (newest[0] // unit + 1 - units) * unit
        yield rows.copy().between(time, start, end)
        end, units = start, 2 * units
