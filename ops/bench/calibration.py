"""How good the calibrated estimate is: `python -m ops.bench.calibration`.

It simulates how often the bounds miss, and scores the estimate on football forecasts beside
isotonic regression. For that comparison, install scikit-learn.
"""

import argparse
import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ledger.domain.decisions import bands
from ledger.domain.decisions.calibration import wilson

DATA = Path(__file__).parents[3] / "shared/data/nfl-elo.csv"

Floats = NDArray[np.float64]
LowerBound = Callable[[int, int], float]

_MIDDLES = np.array([(band.start + min(band.stop, 100)) / 200 for band in bands.BANDS])

ACCURACY: dict[str, Floats] = {
    "Equal to the confidence": _MIDDLES,
    "0.8 times the confidence": _MIDDLES * 0.8,
    "0.5 at any confidence": np.full(len(_MIDDLES), 0.5),
}
"""The true accuracy of each band."""

INFLATIONS: dict[str, Callable[[Floats], Floats]] = {
    "Odds squared": lambda p: p**2 / (p**2 + (1 - p) ** 2),
    "Odds cubed": lambda p: p**3 / (p**3 + (1 - p) ** 3),
    "Doubt halved": lambda p: (1 + p) / 2,
    "Plus 0.15": lambda p: np.minimum(p + 0.15, 1),
}


def wilson_lower_bound(right: int, wrong: int) -> float:
    return wilson(right, right + wrong)[0]


def share_missed(lower_bound: LowerBound, accuracy: Floats, runs: int, outcomes: int) -> float:
    """The share of runs in which any band's bounds, read after each of its outcomes, ever miss."""
    random, missed = np.random.default_rng(0), np.zeros(runs, bool)
    counts = np.arange(1, outcomes + 1)
    for truth in accuracy:
        right = np.cumsum(random.random((runs, outcomes)) < truth, axis=1)
        missed |= (right >= _too_many(lower_bound, truth, outcomes)).any(axis=1)
        missed |= (counts - right >= _too_many(lower_bound, 1 - truth, outcomes)).any(axis=1)
    return float(missed.mean())


def _too_many(lower_bound: LowerBound, truth: float, outcomes: int) -> list[int]:
    """For each count of outcomes, the fewest successes that put the lower bound above the truth."""
    fewest = [0]
    for count in range(1, outcomes + 1):
        successes = fewest[-1]
        while successes <= count and lower_bound(successes, count - successes) <= truth:
            successes += 1
        fewest.append(successes)
    return fewest[1:]


def forecasts(data: Path) -> tuple[Floats, Floats]:
    """For each game without a tie: the favourite's chance, and 1 if the favourite won."""
    with data.open(newline="", encoding="utf-8") as file:
        games = [game for game in csv.DictReader(file) if game["result1"] != "0.5"]
    chance = np.array([float(game["elo_prob1"]) for game in games])
    won = np.array([float(game["result1"]) for game in games])
    return np.maximum(chance, 1 - chance), np.where(chance >= 0.5, won, 1 - won)


def calibrated(confidences: Floats, results: Floats, later: Floats) -> Floats:
    """A confidence whose band has no outcomes stays as it is."""
    evidence: dict[int, tuple[int, int]] = {}
    for confidence, result in zip(confidences, results, strict=True):
        right, wrong = evidence.get(start := bands.band_of(confidence).start, (0, 0))
        evidence[start] = (right + int(result), wrong + 1 - int(result))
    chances = {band: bands.estimate(evidence, band).probability for band in bands.BANDS}
    return np.array([chances[bands.band_of(confidence)] or confidence for confidence in later])


def brier(chances: Floats, results: Floats) -> float:
    return float(np.mean((chances - results) ** 2))


def main() -> None:
    from sklearn.isotonic import IsotonicRegression  # type: ignore[import-not-found]

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    chances, results = forecasts(parser.parse_args().data)
    half = len(results) // 2
    print("| Inflation | As stated | The ledger | Isotonic regression |\n|---|---|---|---|")
    for name, inflate in INFLATIONS.items():
        earlier, later = np.split(inflate(chances), [half])
        isotonic = IsotonicRegression(out_of_bounds="clip").fit(earlier, results[:half])
        every = [later, calibrated(earlier, results[:half], later), isotonic.predict(later)]
        print("|", name, "|", *(f"{brier(given, results[half:]):.4f} |" for given in every))
    print("\n| True accuracy | The ledger | An ordinary 95% Wilson interval |\n|---|---|---|")
    for name, accuracy in ACCURACY.items():
        rules = (bands.lower_bound, wilson_lower_bound)
        print("|", name, "|", *(f"{share_missed(r, accuracy, 2000, 2000):.1%} |" for r in rules))


if __name__ == "__main__":
    main()
