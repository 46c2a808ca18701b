"""The calibrated estimate and its bounds, on outcomes whose truth is known."""

import numpy as np
import pytest

from ledger.domain.decisions import bands, reflex
from ledger.domain.decisions.calibration import Tally
from ops.bench import calibration as bench
from tests.support.data import public_data


@pytest.mark.parametrize("accuracy", bench.ACCURACY.values(), ids=bench.ACCURACY)
def test_at_most_5_percent_of_runs_ever_see_a_bound_miss_unlike_with_a_plain_bound(accuracy):
    def missed(lower_bound):
        return bench.share_missed(lower_bound, accuracy, runs=1000, outcomes=200)

    assert 0 < missed(bands.lower_bound) <= 0.05 < missed(bench.wilson_lower_bound)


@pytest.mark.parametrize(("right", "wrong"), [(1, 0), (0, 1), (79, 21), (10**9, 0), (3, 10**9)])
def test_the_probability_is_never_certain_and_lies_within_its_bounds(right, wrong):
    found = bands.estimate({90: (right, wrong)}, bands.band_of(0.9))
    assert 0 <= found.low < found.probability < found.high <= 1
    assert found.count == right + wrong


@pytest.mark.parametrize(("low", "needed"), [(0.9, 85), (0.95, 181), (0.99, 1007)])
def test_a_flawless_band_needs_the_documented_number_of_outcomes(low, needed):
    assert bands.lower_bound(needed - 1, 0) < low <= bands.lower_bound(needed, 0)


@pytest.mark.parametrize("confidence", [0, 0.15, 0.35, 0.899999, 0.9, 0.95, 0.98, 0.99, 1])
def test_a_confidence_is_in_the_one_band_that_the_curve_shows_for_it(confidence):
    evidence = {bands.band_of(confidence).start: (1, 0)}
    [shown] = [band for band in bands.curve(evidence) if band.includes(confidence)]
    assert shown.estimate.count == 1


def test_success_at_high_confidence_does_not_earn_acting_where_the_target_is_missed():
    grid = {
        90: Tally(100, 100, 79),
        95: Tally(100, 100, 90),
        99: Tally(2000, 2000, 1990),
    }
    policy = reflex.policy_of({"refund": reflex.threshold_of(grid, 0.9)}, 0.9)
    assert policy.thresholds["refund"].threshold == 0.9
    allowed = [policy.may_act("refund", confidence) for confidence in (0.9, 0.949, 0.95, 1)]
    assert allowed == [False, False, True, True]


def test_failures_below_the_threshold_do_not_make_its_band_weak():
    assert bands.weak_bands({90: (0, 50), 93: (300, 1)}, 93, 0.95) == ()


@pytest.mark.parametrize("inflate", bench.INFLATIONS.values(), ids=bench.INFLATIONS)
def test_on_inflated_football_forecasts_it_is_as_good_as_isotonic_regression(inflate):
    isotonic = 0.2197  # What scikit-learn 1.9 scores in the benchmark, with each inflation.
    chances, results = bench.forecasts(public_data("nfl-elo.csv"))
    half = len(results) // 2
    earlier, later = np.split(inflate(chances), [half])
    found = bench.calibrated(earlier, results[:half], later)
    assert (
        bench.brier(found, results[half:]) < isotonic + 0.003 < bench.brier(later, results[half:])
    )
