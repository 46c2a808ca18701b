"""The reflex policy: the thresholds that the outcomes have earned."""

import math
from collections.abc import Mapping
from hashlib import sha256

from ledger.domain.calibration import Grid, Tally, total
from ledger.domain.decisions import BASELINE_POLICY
from ledger.domain.values import canonical
from ledger.wire.reflex import ReflexPolicy, ReflexThreshold

RISK = 0.05
"""The chance that a question is ever given a threshold that misses the target."""

_THRESHOLDS = 101
_LOG_EVIDENCE_NEEDED = math.log(_THRESHOLDS / RISK)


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


def threshold_of(grid: Grid, target: float) -> ReflexThreshold:
    """The lowest hundredth at or above which mean accuracy is proven to reach the target.

    A hundredth without outcomes is passed over. Else an agent that has only ever been tested
    at 0.99 would be told to act at 0.
    """
    whole = total(grid.values())
    earned = ReflexThreshold(None, False, support=0, coverage=0.0, resolved=whole.resolved)
    above = Tally()
    for hundredth in sorted(grid, reverse=True):
        above = total((above, grid[hundredth]))
        wrong = above.resolved - above.correct
        if grid[hundredth].resolved and proves(above.correct, wrong, target):
            coverage = above.decisions / whole.decisions
            earned = ReflexThreshold(
                hundredth / 100, True, above.resolved, coverage, whole.resolved
            )
    return earned


def policy_of(grids: Mapping[str, Grid], target: float) -> ReflexPolicy:
    thresholds = {question: threshold_of(grids[question], target) for question in sorted(grids)}
    earned = {question: one.threshold for question, one in thresholds.items() if one.measured}
    digest = sha256(canonical(earned)).hexdigest()[:16]
    return ReflexPolicy(f"measured/{digest}" if earned else BASELINE_POLICY, target, thresholds)
