"""Points in time: RFC 3339 on the wire, microseconds since 1970 in the database."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_RFC_3339 = re.compile(
    r"\d{4}-\d\d-\d\d(?P<clock>[T ]\d\d:\d\d:\d\d(\.\d+)?(?P<offset>Z|[+-]\d\d:[0-5]\d)?)?",
    re.ASCII | re.IGNORECASE,
)
_MICROSECOND = timedelta(microseconds=1)
_NO_OFFSET = "a time needs an offset, as in 2026-01-02T03:04:05Z"


class Time(datetime):
    """A `datetime` in UTC that is written with all six decimals."""

    @cached_property
    def micros(self) -> int:
        return (self - _EPOCH) // _MICROSECOND

    @cached_property
    def text(self) -> str:
        return self.isoformat(timespec="microseconds")[:26] + "Z"

    @staticmethod
    def from_micros(micros: int) -> "Time":
        time = _EPOCH + _MICROSECOND * micros
        time.__dict__["micros"] = micros
        return time

    @staticmethod
    def of(value: object) -> "Time":
        """Read RFC 3339 text, a date (midnight UTC) or a datetime that has an offset."""
        if isinstance(value, date):
            value = value.isoformat()
        if not isinstance(value, str):
            raise ValueError("expected an RFC 3339 time, as in 2026-01-02T03:04:05Z")
        return _parse(value)


_EPOCH = Time(1970, 1, 1, tzinfo=UTC)


def micros_of(time: Time | None) -> int | None:
    return None if time is None else time.micros


@lru_cache(maxsize=4096)
def _parse(text: str) -> Time:
    match = _RFC_3339.fullmatch(text)
    if match is None:
        raise ValueError("expected an RFC 3339 time, as in 2026-01-02T03:04:05Z, or a date")
    if not match["clock"]:
        text += "T00:00:00Z"
    elif not match["offset"]:
        raise ValueError(_NO_OFFSET)
    try:
        return Time.fromisoformat(text.upper()).astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is outside the years 1 to 9999") from None
