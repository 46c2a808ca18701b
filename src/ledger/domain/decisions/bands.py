"""The chance that a decision is right, from the outcomes in its band of confidence."""

import math
from collections.abc import Mapping
from itertools import pairwise

from ledger.domain.core.values import millionths
from ledger.domain.decisions.calibration import CELL_MILLIONTHS
from ledger.wire.calibration import CalibrationBand, CalibrationEstimate, ConfidenceBand

Tallies = Mapping[int, tuple[int, int]]
"""The right and the wrong outcomes of each hundredth of confidence that has any."""

BANDS = [range(*ends) for ends in pairwise([*range(0, 100, 5), 98, 99, 101])]
"""In hundredths. They are narrower at the top, where a hundredth changes the odds most."""

RISK = 0.05
"""The chance that the bounds of any band of a question ever miss that band's accuracy."""

_LOG_EVIDENCE_NEEDED = math.log(len(BANDS) / RISK)
_BISECTIONS = 40


def band_of(confidence: float) -> range:
    hundredth = millionths(confidence) // CELL_MILLIONTHS
    return next(band for band in BANDS if hundredth in band)


def estimate(evidence: Tallies, band: range) -> CalibrationEstimate:
    """`probability` adds half an outcome of each kind, so that a short record is not certain."""
    right, wrong = _outcomes_in(evidence, band)
    if not (count := right + wrong):
        return CalibrationEstimate(None, 0.0, 1.0, 0)
    low, high = lower_bound(right, wrong), 1 - lower_bound(wrong, right)
    return CalibrationEstimate((right + 0.5) / (count + 1), low, high, count)


def curve(evidence: Tallies) -> list[CalibrationBand]:
    return [CalibrationBand(*_edges(band), estimate(evidence, band)) for band in BANDS]


def weak_bands(evidence: Tallies, lowest: int, target: float) -> tuple[ConfidenceBand, ...]:
    """The bands, from the hundredth `lowest` up, whose own outcomes fall short of the target."""
    weak = []
    for whole in BANDS:
        band = range(max(whole.start, lowest), whole.stop)
        right, wrong = _outcomes_in(evidence, band)
        if wrong and right / (right + wrong) < target:
            weak.append(ConfidenceBand(*_edges(band)))
    return tuple(weak)


def lower_bound(right: int, wrong: int) -> float:
    """The lowest accuracy that these outcomes leave possible, however often that is asked.

    This is the beta-binomial confidence sequence, with a Beta(1/2, 1/2) prior. An accuracy is ruled
    out once the outcomes' likelihood, averaged over the prior, is enough times their likelihood at
    that accuracy. The latter rises up to the observed accuracy, so bisection finds the edge.
    """
    averaged = (
        math.lgamma(right + 0.5)
        + math.lgamma(wrong + 0.5)
        - math.lgamma(right + wrong + 1)
        - math.log(math.pi)
    )
    ruled_out, possible = 0.0, right / (right + wrong)
    if not right:
        return ruled_out
    for _ in range(_BISECTIONS):
        middle = (ruled_out + possible) / 2
        at_middle = right * math.log(middle) + wrong * math.log1p(-middle)
        if averaged - at_middle >= _LOG_EVIDENCE_NEEDED:
            ruled_out = middle
        else:
            possible = middle
    return ruled_out


def _outcomes_in(evidence: Tallies, band: range) -> tuple[int, int]:
    found = [evidence[hundredth] for hundredth in band if hundredth in evidence]
    return sum(right for right, _ in found), sum(wrong for _, wrong in found)


def _edges(band: range) -> tuple[float, float]:
    return band.start / 100, min(band.stop, 100) / 100
