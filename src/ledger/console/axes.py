"""Where times go on a chart. Places are percentages, so a chart fits any width as it is."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from ledger.console.wording import day
from ledger.wire.time import DAY, HOUR, MINUTE, Time

_MOST_TICKS = 6
_STEPS = [*(n * MINUTE for n in (1, 5, 15, 30)), *(n * HOUR for n in (1, 3, 6, 12))]
_STEPS += [n * DAY for n in (1, 2, 7, 14)]
_MONTH_STEPS = [1, 2, 3, 6, *(12 * n for n in (1, 2, 5, 10, 25, 50, 100, 500, 2000))]
_MONTH = 30 * DAY
_FAR = 5
"""A date is far off if it is this many times as distant as the next."""


class Tick(NamedTuple):
    x: float
    label: str


@dataclass(frozen=True)
class TimeAxis:
    """The time axis of a chart.

    `start` and `end` are in microseconds. A margin on each side shows what runs on.
    """

    start: int
    end: int
    margin: float = 0

    @classmethod
    def over(cls, times: Iterable[Time | None], margin: float = 3) -> Self:
        micros = [time.micros for time in times if time is not None]
        return cls(min(micros), max(*micros, min(micros) + MINUTE), margin)

    @classmethod
    def around(cls, now: Time, times: Iterable[Time | None], changes: Collection[Time]) -> Self:
        """Less a few far-off dates that would flatten the rest, unless most `changes` are there."""

        def distance(time: Time) -> int:
            return abs(time.micros - now.micros)

        dates = sorted({*filter(None, times), *changes} - {now}, key=distance, reverse=True)
        for few in reversed(range(1, min(max(2, len(dates) // 4), (len(dates) - 1) // 2) + 1)):
            lost = sum(one in dates[:few] for one in changes)
            is_far = distance(dates[few - 1]) > _FAR * distance(dates[few])
            if is_far and (not lost or 2 * lost < len(changes)):
                return cls.over([now, *dates[few:]])
        return cls.over([now, *dates])

    def covers(self, *times: Time | None) -> bool:
        return all(self.start <= one.micros <= self.end for one in times if one is not None)

    def x(self, time: Time | None, missing: float = 0) -> float:
        if time is None:
            return missing
        along = (time.micros - self.start) / (self.end - self.start)
        return round(min(max(self.margin + along * (100 - 2 * self.margin), 0), 100), 3)

    @property
    def ticks(self) -> list[Tick]:
        least = (self.end - self.start) / _MOST_TICKS
        step = next((one for one in _STEPS if one >= least), None)
        ticks = self._by_month(least) if step is None else self._by_step(step)
        return [tick for tick in ticks if 2 < tick.x < 98]

    def _by_step(self, step: int) -> list[Tick]:
        times = map(Time.from_micros, range(-(-self.start // step) * step, self.end, step))
        return [
            Tick(self.x(time), f"{time:%H:%M}" if time.micros % DAY else day(time, year=False))
            for time in times
        ]

    def _by_month(self, least: float) -> list[Tick]:
        step = next(one for one in _MONTH_STEPS if one * _MONTH >= least)
        first, last = (Time.from_micros(one) for one in (self.start, self.end))
        months = range(first.year * 12 + first.month, last.year * 12 + last.month)
        times = [Time.of(f"{n // 12:04}-{n % 12 + 1:02}-01") for n in months if n % step == 0]
        return [
            Tick(self.x(time), day(time)[2:] if step < 12 else str(time.year)) for time in times
        ]
