"""The rule behind the reflex policy, on simulated corpora whose truth is known."""

import math

import numpy as np
import pytest

from ledger.domain.decisions import reflex
from ledger.domain.decisions.calibration import Tally
from ledger.domain.decisions.drift import Watch
from ops.bench import reflex as simulation
from ops.bench.reflex import TARGET, corpora, first_miss, needs_of, plain_bound


def test_at_most_5_percent_of_corpora_ever_get_a_wrong_threshold_unlike_with_a_plain_bound():
    size = 2000
    every = [one for kind in simulation.ACCURACY for one in corpora(kind, 200, size)]
    assert len(every) == 1000

    def missed(rule):
        needs = needs_of(rule, size)
        return sum(first_miss(corpus, needs) is not None for corpus in every)

    assert missed(reflex.proves) <= 50 < missed(plain_bound)


def test_a_calibrated_corpus_of_40_000_earns_a_threshold_within_0_07_of_the_true_one():
    gaps = [simulation.shortfall(corpus) for corpus in corpora("calibrated", 60, 40_000)]
    assert min(gaps) >= 0 and max(gaps) <= 0.07


def test_the_simulation_finds_the_outcome_at_which_the_policy_first_publishes():
    needs = needs_of(reflex.proves, 600)
    random = np.random.default_rng(0)
    for _ in range(5):
        cells = random.integers(97, 100, 600)
        corpus = simulation.Corpus(cells, random.random(600) < 0.997, missing=[97, 98, 99])
        published = [reflex.threshold_of(corpus.grid(n), TARGET).measured for n in range(1, 601)]
        assert first_miss(corpus, needs) == published.index(True) + 1


@pytest.mark.parametrize("target", [0.5, 0.8, 0.95, 0.99])
def test_the_exact_chance_of_ever_passing_at_the_target_is_within_one_thresholds_share(target):
    size, passed = 20_000, 0.0
    # By count of wrong outcomes, the chance of being there without having passed yet.
    alive, fewest_wrong = np.array([1.0]), 0
    for count in range(1, size + 1):
        alive = np.convolve(alive, [target, 1 - target])
        while reflex.proves(count - fewest_wrong, fewest_wrong, target):
            passed, alive, fewest_wrong = passed + alive[0], alive[1:], fewest_wrong + 1
        alive = alive[:600]
    assert 0.001 * reflex.RISK < passed <= reflex.RISK / 101


@pytest.mark.parametrize(("target", "needed"), [(0.9, 95), (0.95, 195), (0.99, 996)])
def test_a_flawless_record_needs_the_documented_number_of_outcomes(target, needed):
    assert reflex.proves(needed, 0, target) and not reflex.proves(needed - 1, 0, target)


def test_strong_evidence_of_being_below_the_target_proves_nothing():
    assert not reflex.proves(5000, 5000, TARGET)


@pytest.mark.parametrize(
    ("question", "confidence", "allowed"),
    [
        ("café", 0.93, True),
        ("cafe\N{COMBINING ACUTE ACCENT}", 1, True),
        ("café", 0.93 - 1e-12, True),
        ("café", 0.929999, False),
        ("café", 95, False),
        ("café", math.nan, False),
        ("café", math.inf, False),
        ("untested", 1, False),
        ("unknown", 1, False),
    ],
)
def test_a_policy_says_whether_to_act(question, confidence, allowed):
    grids = {"café": {93: Tally(300, 300, 300)}, "untested": {99: Tally(3, 3, 3)}}
    thresholds = {name: reflex.threshold_of(grid, TARGET) for name, grid in grids.items()}
    assert reflex.policy_of(thresholds, TARGET).may_act(question, confidence) is allowed


@pytest.mark.parametrize(
    ("evidence", "lowest"),
    [
        ({99: (980, 0), 30: (0, 15)}, 99),
        ({99: (300, 0), 30: (0, 1)}, 99),
        ({99: (980, 0), 98: (0, 15)}, 99),
        ({99: (980, 0), 30: (3, 0)}, 99),
        ({99: (980, 0), 98: (10, 0), 30: (5, 0)}, 99),
        ({99: (5000, 0), 60: (50, 50)}, 99),
        ({99: (980, 0), 30: (0, 15), 20: (500, 0)}, 99),
        ({99: (980, 0), 30: (15, 0)}, 30),
        ({100: (0, 1), 99: (980, 0)}, 99),
        (dict.fromkeys(range(40, 100), (4, 0)), 40),
    ],
)
def test_a_band_is_admitted_only_on_its_own_outcomes(evidence, lowest):
    assert reflex.lowest_earned(evidence, TARGET)[0] == lowest


def watched(*runs, target=TARGET):
    """Each run is a hundredth, a result and a count."""
    watch = Watch(target)
    for hundredth, correct, count in runs:
        for _ in range(count):
            watch.observe(watch.seen + 1, hundredth, correct)
    return watch


@pytest.mark.parametrize(("target", "needed"), [(0.9, 8), (0.95, 7), (0.99, 6)])
def test_a_documented_run_of_failures_raises_the_alarm(target, needed):
    assert watched((99, True, 5000), (99, False, 140), target=target).suspended_by == 5000 + needed


def test_failures_below_the_threshold_raise_no_alarm_and_those_in_a_new_band_above_it_do():
    assert watched((99, True, 5000), (30, False, 50)).suspended_by is None
    assert watched((90, True, 5000), (95, False, 7)).suspended_by == 5007
    assert watched((99, True, 5000), (80, True, 100), (80, False, 7)).suspended_by == 5107


def test_a_slight_drop_is_noticed_and_a_steady_agent_is_left_alone():
    assert max(simulation.delay(0.9, 5000, seed) for seed in range(10)) < 2500
    assert {simulation.alarm_after(np.full(10_000, 0.96), seed) for seed in range(10)} == {None}
