"""Points in time: RFC 3339 on the wire, microseconds since 1970 in the database."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Generic, TypeVar

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_RFC_3339 = re.compile(
    r"\d{4}-\d\d-\d\d(?P<clock>[T ]\d\d:\d\d:\d\d(\.\d+)?(?P<offset>Z|[+-]\d\d:[0-5]\d)?)?",
    re.ASCII | re.IGNORECASE,
)
_AS_WRITTEN = re.compile(r"\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d\.\d{6}Z", re.ASCII)
_MICROSECOND = timedelta(microseconds=1)
_A_MINUTE = timedelta(minutes=1)
_NO_OFFSET = "a time needs an offset, as in 2026-01-02T03:04:05Z"


_T = TypeVar("_T")


class _Kept(Generic[_T]):
    """`cached_property` without the lock that makes it slow on Python 3.11."""

    def __init__(self, compute: Callable[["Time"], _T]) -> None:
        self._compute = compute
        self._name = compute.__name__

    def __get__(self, time: "Time", _owner: object = None) -> _T:
        if time is None:
            return self
        value = time.__dict__[self._name] = self._compute(time)
        return value


class Time(datetime):
    """A `datetime` in UTC that is written with all six decimals."""

    is_date = False
    """Whether it was given as a date alone. That matters to an end, and is not stored."""
    given_offset: int | None = None
    """The offset that it was given with, in minutes. `Z` tells of no place, so it is None."""

    @_Kept
    def micros(self) -> int:
        return (self - _EPOCH) // _MICROSECOND

    @_Kept
    def text(self) -> str:
        return self.isoformat(timespec="microseconds")[:26] + "Z"

    @property
    def as_given(self) -> str:
        """For a request: a date alone stays one, and a time keeps its offset."""
        if self.is_date:
            return self.text[:10]
        if self.given_offset is None:
            return self.text
        zone = timezone(self.given_offset * _A_MINUTE)
        return self.astimezone(zone).isoformat(timespec="microseconds")

    @staticmethod
    def from_micros(micros: int) -> "Time":
        seconds, fraction = divmod(micros, SECOND)
        (year, month, day, hour, minute, second), text = _whole_second(seconds)
        time = Time(year, month, day, hour, minute, second, fraction, UTC)
        time.__dict__ = {"micros": micros, "text": f"{text}.{fraction:06}Z"}
        return time

    @staticmethod
    def of(value: object) -> "Time":
        """Read RFC 3339 text, a date (midnight UTC) or a datetime that has an offset."""
        if isinstance(value, str):
            return parse(value)
        if isinstance(value, Time) and (value.is_date or value.given_offset is not None):
            return value
        if not isinstance(value, date):
            raise ValueError("expected an RFC 3339 time, as in 2026-01-02T03:04:05Z")
        if isinstance(value, datetime) and _tells_of_no_place(value):
            return parse(value.astimezone(UTC).isoformat().replace("+00:00", "Z"))
        return parse(value.isoformat())


_EPOCH = Time(1970, 1, 1, tzinfo=UTC)


def _tells_of_no_place(time: datetime) -> bool:
    """It is in UTC itself, or its offset has seconds, which RFC 3339 cannot write."""
    return time.tzinfo is UTC or bool((time.utcoffset() or timedelta()) % _A_MINUTE)


@lru_cache(maxsize=64)
def _whole_second(seconds: int) -> tuple[tuple[int, ...], str]:
    """Times that are made together mostly share their second, and working it out is slow."""
    time = _EPOCH + timedelta(seconds=seconds)
    return time.timetuple()[:6], time.isoformat()[:19]


def micros_of(time: Time | None) -> int | None:
    return None if time is None else time.micros


@lru_cache(maxsize=4096)
def parse(text: str) -> Time:
    if _AS_WRITTEN.fullmatch(text):
        time = Time.fromisoformat(text)
        time.__dict__["text"] = text
        return time
    match = _RFC_3339.fullmatch(text)
    if match is None:
        if _RFC_3339.fullmatch("+".join(text.rsplit(" ", 1))):
            raise ValueError("the offset has no sign; in a URL, write + as %2B")
        raise ValueError("expected an RFC 3339 time, as in 2026-01-02T03:04:05Z, or a date")
    if not match["clock"]:
        midnight = Time.fromisoformat(text + "T00:00:00Z")
        midnight.is_date = True
        return midnight
    if not match["offset"]:
        raise ValueError(_NO_OFFSET)
    try:
        local = Time.fromisoformat(text.upper())
        time = local.astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is outside the years 1 to 9999") from None
    if match["offset"].upper() not in ("Z", "-00:00"):
        time.given_offset = (local.utcoffset() or timedelta()) // _A_MINUTE
    return time
