"""Intervals of time in the world. They include their start and exclude their end."""

from ledger.wire.errors import ValidationError
from ledger.wire.time import DAY, Time

ALWAYS = -(2**62)
"""An unknown start, in microseconds: before every time."""
FOREVER = 2**62
"""An open end: after every time, and after every position."""

_LAST_TIME = Time.of("9999-12-31T23:59:59.999999Z")


def start_of(valid_from: Time | None) -> int:
    return ALWAYS if valid_from is None else valid_from.micros


def end_of(valid_to: Time | None) -> int:
    return FOREVER if valid_to is None else valid_to.micros


def end_meant(valid_to: Time | None) -> Time | None:
    """The end that a caller means. A date alone includes its day."""
    if valid_to is None or not valid_to.is_date:
        return valid_to
    return Time.from_micros(min(valid_to.micros + DAY, _LAST_TIME.micros))


def end_before(valid_to: Time | None, by_date: bool, next_start: Time | None) -> Time | None:
    """An open end stops where the next value starts. So does a last day on which it starts."""
    if valid_to is None or (by_date and next_start and is_on_last_day(next_start, valid_to)):
        return next_start
    return valid_to


def last_day(valid_to: Time | None) -> Time | None:
    """The start of the last day, if the interval ends with a whole day."""
    if valid_to is None or valid_to.micros % DAY or valid_to.date() == Time.min.date():
        return None
    return Time.from_micros(valid_to.micros - DAY)


def is_on_last_day(time: Time | None, valid_to: Time | None) -> bool:
    day = last_day(valid_to)
    return day is not None and day.micros <= start_of(time) < end_of(valid_to)


def scale_of(start: int, end: int) -> int:
    """The least n for which the interval is shorter than 16^n."""
    return ((end - start).bit_length() + 3) // 4


def require_interval(valid_from: Time | None, valid_to: Time | None) -> None:
    if valid_from is not None and valid_to is not None and valid_to <= valid_from:
        raise ValidationError(
            f"the end, {valid_to.text}, is not after the start, {valid_from.text}", field="valid_to"
        )
