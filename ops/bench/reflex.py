"""How often the reflex rule misses its target, and how soon it notices drift, in simulation.

The policy is read after every outcome. To make that quick, a rule is first turned into a table of
the correct outcomes that it needs beside each count of wrong ones.
"""

import argparse
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ledger.domain.decisions import reflex
from ledger.domain.decisions.calibration import Grid, Tally, wilson
from ledger.domain.decisions.drift import Watch

Rule = Callable[[int, int, float], bool]

TARGET = 0.95
_FLAWLESS_START = 200

_MIDDLES = (np.arange(100) + 0.5) / 100
_SPREADS = [np.ones(100), (_MIDDLES > 0.5) * 1.0, _MIDDLES**8]
"""Confidence is even over 0 to 1, even over 0.5 to 1, or bunched near 1."""

ACCURACY: dict[str, NDArray[np.float64]] = {
    "calibrated": _MIDDLES,
    "overconfident by 3%": _MIDDLES * 0.97,
    "overconfident by 10%": _MIDDLES * 0.9,
    "never better than 0.949": np.minimum(_MIDDLES, 0.949),
    "0.949 at any confidence": np.full(100, 0.949),
}


class Corpus(NamedTuple):
    """`missing` has the thresholds, in hundredths, whose true mean accuracy is below the target."""

    cells: NDArray[np.int64]
    correct: NDArray[np.bool_]
    missing: list[int]

    def grid(self, outcomes: int | None = None) -> Grid:
        cells = self.cells[:outcomes]
        counts = np.bincount(cells).tolist()
        right = np.bincount(cells[self.correct[:outcomes]], minlength=100).tolist()
        return {cell: Tally(n, n, right[cell]) for cell, n in enumerate(counts) if n}


def corpora(kind: str, count: int, size: int) -> Iterator[Corpus]:
    random, accuracy = np.random.default_rng(list(ACCURACY).index(kind)), ACCURACY[kind]
    for index in range(count):
        spread = _SPREADS[index % len(_SPREADS)]
        above = np.cumsum((spread * accuracy)[::-1])[::-1] / np.cumsum(spread[::-1])[::-1]
        missing = np.flatnonzero((above.round(9) < TARGET) & (spread > 0)).tolist()
        cells = random.choice(100, size, p=spread / spread.sum())
        yield Corpus(cells, random.random(size) < accuracy[cells], missing)


def plain_bound(correct: int, wrong: int, target: float) -> bool:
    """For comparison: the lower end of a 95% binomial interval, which allows only one look."""
    return correct > 0 and wilson(correct, correct + wrong)[0] >= target


def needs_of(rule: Rule, size: int) -> NDArray[np.int64]:
    """By count of wrong outcomes, the fewest correct ones that pass; past `size` if none do."""
    needs = np.full(size + 1, size + 1)
    for wrong in range(int(size * (1 - TARGET)) + 1):
        needs[wrong] = bisect_left(range(size + 1), True, key=lambda n: rule(n, wrong, TARGET))
    return needs


def first_miss(corpus: Corpus, needs: NDArray[np.int64]) -> int | None:
    """After how many outcomes a threshold that misses the target first passes, if one ever does."""
    misses = []
    for threshold in corpus.missing:
        counted = np.flatnonzero(corpus.cells >= threshold)
        # Each run of correct outcomes ends at a wrong one, or with the corpus.
        run_ends = np.append(np.flatnonzero(~corpus.correct[counted]), len(counted))
        enough = needs[: len(run_ends)] + np.arange(len(run_ends))
        passing = enough[enough <= run_ends]
        if len(passing):
            misses.append(int(counted[passing[0] - 1]) + 1)
    return min(misses, default=None)


def shortfall(corpus: Corpus) -> float:
    """How far the earned threshold is above the true one. Without one, infinitely far."""
    earned = reflex.threshold_of(corpus.grid(), TARGET).threshold
    return np.inf if earned is None else round(earned - (max(corpus.missing) + 1) / 100, 2)


def alarm_after(accuracies: NDArray[np.float64], seed: int) -> int | None:
    """After how many outcomes at these accuracies an agent with a flawless start is suspended."""
    watch = Watch(TARGET)
    for _ in range(_FLAWLESS_START):
        watch.observe(0, 99, True)
    results = np.random.default_rng(seed).random(len(accuracies)) < accuracies
    for count, correct in enumerate(results.tolist(), 1):
        watch.observe(count, 99, correct)
        if watch.suspended_by is not None:
            return count
    return None


def delay(accuracy: float, size: int, seed: int) -> float:
    """Outcomes until the alarm, from a drop that follows 5,000 at 0.99. Without one, infinite."""
    count = alarm_after(np.repeat([0.99, accuracy], [5000, size]), seed)
    return np.inf if count is None else count - 5000


def report_drift(runs: int, size: int) -> None:
    for accuracy in (0.0, 0.5, 0.8, 0.9, 0.93):
        delays = sorted(delay(accuracy, size, seed) for seed in range(runs))
        middle, late = delays[runs // 2], delays[runs * 95 // 100]
        print(f"a drop to {accuracy}: suspended after a median of {middle}, 95% within {late}")
    for accuracy in (0.99, 0.96, TARGET):
        alarms = sum(alarm_after(np.full(size, accuracy), seed) is not None for seed in range(runs))
        print(f"steady at {accuracy}: {alarms} false alarms in {runs} runs of {size}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=int, default=200, help="of each kind")
    parser.add_argument("--size", type=int, default=40_000)
    options = parser.parse_args()
    tables = [needs_of(rule, options.size) for rule in (reflex.proves, plain_bound)]
    print(f"{'corpora ever given a wrong threshold':38}{'ledger':>8}{'plain':>8}")
    for kind in ACCURACY:
        missed = [
            [first_miss(corpus, needs) is not None for needs in tables]
            for corpus in corpora(kind, options.corpora, options.size)
        ]
        print(f"{kind:38}" + "".join(f"{share:8.1%}" for share in np.mean(missed, axis=0)))
    gaps = sorted(map(shortfall, corpora("calibrated", 5 * options.corpora, options.size)))
    print(
        f"above the true threshold, over {len(gaps)} calibrated corpora: "
        f"least {gaps[0]}, median {gaps[len(gaps) // 2]}, most {gaps[-1]}"
    )
    report_drift(options.corpora, options.size)


if __name__ == "__main__":
    main()
