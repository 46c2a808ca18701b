"""Grouping rows by the hour or the day."""

import sqlalchemy as sa

from ledger.store.sql import number
from ledger.wire.time import DAY

# SQL divides towards zero, so times are first moved past it, by a whole number of days.
_SHIFT = number(800_000 * DAY)


def rounded_down(time: sa.ColumnElement[int], micros: int) -> sa.ColumnElement[int]:
    return (time + _SHIFT).self_group().op("/")(number(micros)).self_group() * number(
        micros
    ) - _SHIFT
