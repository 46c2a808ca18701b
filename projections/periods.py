"""Grouping rows by the hour, the day or another step."""

import sqlalchemy as sa

from ledger.store.sql import number
from ledger.wire.time import DAY

# SQL divides towards zero, so times are first moved past it, by a whole number of days.
_SHIFT = number(800_000 * DAY)


def rounded_down(value: sa.ColumnElement[int], step: int) -> sa.ColumnElement[int]:
    """`step` must divide a day's microseconds."""
    return (value + _SHIFT).self_group().op("/")(number(step)).self_group() * number(step) - _SHIFT
