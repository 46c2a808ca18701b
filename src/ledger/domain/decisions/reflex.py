"""The reflex policy: the thresholds that the outcomes have earned."""

import math
from collections.abc import Mapping
from hashlib import sha256

from ledger.domain.core.values import canonical
from ledger.domain.decisions.bands import Tallies, weak_bands
from ledger.domain.decisions.calibration import Grid, total, wilson
from ledger.domain.decisions.decisions import BASELINE_POLICY
from ledger.wire.reflex import ReflexPolicy, ReflexThreshold
from ledger.wire.time import Time

RISK = 0.05
"""The chance that a question is ever given a threshold that misses the target."""

_THRESHOLDS = 101
_LOG_EVIDENCE_NEEDED = math.log(_THRESHOLDS / RISK)
_FAIR_ODDS = 5
"""A band is fair if its odds of error are at most so many times those at the target."""
_BAND_WIDTH = 10


def proves(correct: int, wrong: int, target: float) -> bool:
    """Whether these outcomes show an accuracy above the target, however often that is asked.

    The evidence is the outcomes' likelihood, averaged over accuracies by a Beta(a, 1) prior, over
    their likelihood at the target. At the true accuracy that ratio is a martingale, so by Ville's
    inequality it ever reaches 1 / risk with a chance of at most risk. The accuracies that it has
    not ruled out form an interval around the observed one, so ruling out the target from above
    rules out all below it. Any prior is valid; this one spends its weight near the target.
    """
    if correct <= target * (correct + wrong):
        return False
    a = 1 / (1 - target)
    averaged = (
        math.log(a)
        + math.lgamma(correct + a)
        + math.lgamma(wrong + 1)
        - math.lgamma(correct + wrong + a + 1)
    )
    at_target = correct * math.log(target) + wrong * math.log1p(-target)
    return averaged - at_target >= _LOG_EVIDENCE_NEEDED


def lowest_earned(evidence: Tallies, target: float) -> tuple[int | None, int]:
    """The lowest hundredth that has earned acting, and how many outcomes are at or above it.

    Mean accuracy from there up must be proven to reach the target. And so that good results at
    high confidence carry nothing, its own band must be shown to be fair. Going down, a band ends
    as soon as it is, or else spans the last `_BAND_WIDTH` hundredths. Below a band that is proven
    to be poor, nothing is earned.
    """
    fair = target / (target + _FAIR_ODDS * (1 - target))
    earned: tuple[int | None, int] = (None, 0)
    right = wrong = 0
    band: list[int] = []
    for hundredth in sorted(evidence, reverse=True):
        right, wrong = right + evidence[hundredth][0], wrong + evidence[hundredth][1]
        band = [one for one in (*band, hundredth) if one - hundredth < _BAND_WIDTH]
        band_right, band_wrong = map(sum, zip(*(evidence[one] for one in band), strict=True))
        if evidence[hundredth][0] and wilson(band_right, band_right + band_wrong)[0] >= fair:
            band = []
            if proves(right, wrong, target):
                earned = (hundredth, right + wrong)
        elif proves(band_wrong, band_right, 1 - fair):
            break
    return earned


def threshold_of(
    grid: Grid, target: float, evidence: Tallies | None = None, suspended_at: Time | None = None
) -> ReflexThreshold:
    """`evidence` has the outcomes that count, which by default are all of the grid's."""
    if evidence is None:
        evidence = {
            cell: (one.correct, one.resolved - one.correct)
            for cell, one in grid.items()
            if one.resolved
        }
    whole, (lowest, support) = total(grid.values()), lowest_earned(evidence, target)
    if lowest is None:
        suspended = suspended_at is not None
        return ReflexThreshold(None, False, 0, 0.0, whole.resolved, suspended, suspended_at)
    coverage = sum(one.decisions for cell, one in grid.items() if cell >= lowest) / whole.decisions
    weak = weak_bands(evidence, lowest, target)
    return ReflexThreshold(
        lowest / 100, True, support, coverage, whole.resolved, False, suspended_at, weak
    )


def policy_of(thresholds: Mapping[str, ReflexThreshold], target: float) -> ReflexPolicy:
    earned = {question: one.threshold for question, one in thresholds.items() if one.measured}
    digest = sha256(canonical(earned)).hexdigest()[:16]
    version = f"measured/{digest}" if earned else BASELINE_POLICY
    return ReflexPolicy(version, target, dict(sorted(thresholds.items())))
