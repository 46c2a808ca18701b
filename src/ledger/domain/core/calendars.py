"""Which day a time falls on for a user."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache

from ledger.wire.time import DAY, Time


@dataclass(frozen=True)
class Calendar:
    """A user's days: by their `zone`, or else a turn's own offset, their latest offset, or UTC.

    Offsets are minutes ahead of UTC.
    """

    zone: tzinfo | None = None
    latest_offset: int = 0

    def local(self, time: Time, offset: int | None = None) -> datetime:
        """Midnight UTC without an offset is how a date alone is stored, so it stays that date."""
        if offset is None and time.micros % DAY == 0:
            return time
        return self._on_the_clock(time, offset)

    def day(self, time: Time, offset: int | None = None) -> str:
        return self.local(time, offset).date().isoformat()

    def today(self, now: Time) -> str:
        return self._on_the_clock(now, None).date().isoformat()

    def offset_at(self, time: Time) -> int:
        offset = self._on_the_clock(time, None).utcoffset() or timedelta()
        return offset // timedelta(minutes=1)

    def _on_the_clock(self, time: Time, offset: int | None) -> datetime:
        minutes = self.latest_offset if offset is None else offset
        plain = datetime.combine(time, time.time(), UTC)
        try:
            return plain.astimezone(self.zone or _fixed_zone(minutes))
        except OverflowError:  # Within a day of the year 0 or 10000.
            return plain


@cache
def _fixed_zone(minutes: int) -> timezone:
    return timezone(timedelta(minutes=minutes))
