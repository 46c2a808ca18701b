"""Calibration, from integer sums over a grid of confidence."""

import math
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

from ledger.domain.core.values import MILLION
from ledger.wire.calibration import Calibration, CalibrationBin, CalibrationBucket, Period
from ledger.wire.time import Time

CELL_MILLIONTHS = 10_000
"""Cell n has the confidences from n / 100 up to (n + 1) / 100; cell 100 has exactly 1."""

_BILLION = 1_000_000_000
_Z_95 = 1.959963984540054


class Tally(NamedTuple):
    """Sums over decisions. All but the first are over the resolved ones."""

    decisions: int = 0
    resolved: int = 0
    correct: int = 0
    confidence_millionths: int = 0
    brier_billionths: int = 0
    log_loss_billionths: int = 0

    def times(self, factor: int) -> "Tally":
        return Tally(*(part * factor for part in self))


Grid = Mapping[int, Tally]
"""One tally for each cell that has decisions."""


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))


def tally_of(confidence_millionths: int, correct: bool | None) -> Tally:
    if correct is None:
        return Tally(decisions=1)
    given_to_truth = confidence_millionths if correct else MILLION - confidence_millionths
    clipped = min(max(given_to_truth, 1), MILLION - 1)
    return Tally(
        decisions=1,
        resolved=1,
        correct=int(correct),
        confidence_millionths=confidence_millionths,
        brier_billionths=((MILLION - given_to_truth) ** 2 + 500) // 1000,
        log_loss_billionths=round(-math.log(clipped / MILLION) * _BILLION),
    )


def cells_per_bin(bins: int) -> int:
    return 100 // bins


def calibration(grid: Grid, bins: int) -> Calibration:
    width = cells_per_bin(bins)
    tallies = [
        total(tally for cell, tally in grid.items() if min(cell, 99) // width == index)
        for index in range(bins)
    ]
    whole = total(tallies)
    count = whole.resolved
    gap = sum(abs(one.correct * MILLION - one.confidence_millionths) for one in tallies)
    return Calibration(
        count=count,
        unresolved=whole.decisions - count,
        brier=whole.brier_billionths / (count * _BILLION) if count else None,
        log_loss=whole.log_loss_billionths / (count * _BILLION) if count else None,
        ece=gap / (count * MILLION) if count else None,
        bins=[_bin(index / bins, (index + 1) / bins, one) for index, one in enumerate(tallies)],
    )


def pooled(grids: Collection[Grid]) -> Grid:
    cells = {cell for grid in grids for cell in grid}
    return {cell: total(grid[cell] for grid in grids if cell in grid) for cell in cells}


def bucket(start: Time, grid: Grid, bins: int) -> CalibrationBucket:
    scores, overall = calibration(grid, bins), _bin(0, 1, total(grid.values()))
    return CalibrationBucket(
        start=start,
        count=scores.count,
        unresolved=scores.unresolved,
        brier=scores.brier,
        log_loss=scores.log_loss,
        ece=scores.ece,
        mean_confidence=overall.mean_confidence,
        accuracy=overall.accuracy,
        accuracy_low=overall.accuracy_low,
        accuracy_high=overall.accuracy_high,
    )


def start_of(period: Period, midnight: Time) -> Time:
    """The start of the period that a day is in. Weeks start on Monday."""
    match period:
        case "day":
            return midnight
        case "week":
            return midnight - timedelta(days=midnight.weekday())
        case "month":
            return midnight.replace(day=1)
        case "year":
            return midnight.replace(month=1, day=1)


def wilson(correct: int, count: int) -> tuple[float, float]:
    """The 95% interval of an accuracy, for one look at the data."""
    accuracy = correct / count
    weight = _Z_95**2 / count
    centre = (accuracy + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * (accuracy * (1 - accuracy) + weight / 4)) / (1 + weight)
    return centre - margin if correct else 0.0, centre + margin if correct < count else 1.0


def _bin(lower: float, upper: float, tally: Tally) -> CalibrationBin:
    count = tally.resolved
    if not count:
        return CalibrationBin(lower, upper, 0)
    mean_confidence = tally.confidence_millionths / (count * MILLION)
    low, high = wilson(tally.correct, count)
    return CalibrationBin(lower, upper, count, mean_confidence, tally.correct / count, low, high)
