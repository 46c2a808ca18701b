"""Calibration at the moment of deciding."""

import math
from functools import partial

import pytest

import ledger
from tests.support.decisions import decision, judge, outcome, record

PATH = "/v1/calibration/estimate"
NOTHING = {"probability": None, "low": 0, "high": 1, "count": 0}


def estimate(api, confidence=0.9, **query):
    return api.get(PATH, question="refund", confidence=confidence, **query)


def mixed(api, confidence, right, wrong, times):
    """So many rounds of outcomes, since a run of failures would be taken for drift."""
    results = ([True] * right + [False] * wrong) * times
    ids = [f"{confidence}-{number}" for number in range(len(results))]
    made = [decision(name, confidence=confidence) for name in ids]
    record(api, *made, *(outcome(name, correct=r) for name, r in zip(ids, results, strict=True)))


@pytest.fixture
def client(api):
    with ledger.Client(api.url, api.key) as client:
        yield client


def test_only_outcomes_of_the_same_question_policy_and_band_count(api):
    judge(api, 0.9, unresolved=3)
    judge(api, 0.9, right=3, question="another")
    judge(api, 0.9, right=4, policy="careful")
    judge(api, 0.899, right=3)
    judge(api, 0.95, right=3)
    assert estimate(api) == NOTHING
    assert estimate(api, policy="careful")["count"] == 4
    before = api.position
    mixed(api, 0.92, right=3, wrong=1, times=50)
    found = estimate(api)
    assert (round(found["probability"], 2), found["count"]) == (0.75, 200)
    assert 0.6 < found["low"] < 0.75 < found["high"] < 0.9
    assert estimate(api, as_of_position=before) == NOTHING


def test_it_follows_a_corrected_outcome_and_an_erasure(api):
    record(api, decision(confidence=0.9, user_id="ines"), outcome(correct=True))
    assert estimate(api)["probability"] == 0.75
    record(api, outcome(correct=False))
    assert estimate(api)["probability"] == 0.25
    api.post("/v1/erasures", {"user_id": "ines"})
    assert estimate(api) == NOTHING


def test_a_user_cannot_raise_the_backends_estimate(api):
    ines = api.with_key(user_id="ines")
    judge(ines, 0.9, right=5)
    assert (estimate(ines)["count"], estimate(api)["count"]) == (5, 0)


def test_a_confidence_that_is_no_chance_is_refused(api):
    for confidence in ("90", "-0.1", "nan", "high"):
        refusal = api.get(PATH, 422, question="refund", confidence=confidence)
        assert refusal["detail"].startswith("confidence: ")


def test_it_acts_when_the_worst_expected_loss_is_at_most_the_cost_of_asking(api, client):
    may_act = partial(client.decisions.may_act, "refund", cost_of_error=100, max_age_seconds=0)
    assert not may_act(0.9, cost_of_asking=99) and may_act(0.9, cost_of_asking=100)
    mixed(api, 0.9, right=4, wrong=1, times=60)
    loss = (1 - client.decisions.calibrate("refund", 0.9).low) * 100
    assert may_act(0.9, cost_of_asking=loss) and not may_act(0.9, cost_of_asking=loss - 0.01)
    for confidence in (0.899, 0.95, 90, math.nan):
        assert not may_act(confidence, cost_of_asking=loss)
    with client.scoped(user_scope="new").decisions.decide("refund") as made:
        made.choose("yes", 0.93)
        assert made.may_act(cost_of_error=100, cost_of_asking=loss)
    recorded = client.decisions.get(made.id)
    assert (recorded.automated, recorded.reflex_version) == (True, None)


def test_a_target_is_not_met_by_success_at_other_confidences(api, client):
    mixed(api, 0.99, right=1, wrong=0, times=400)
    mixed(api, 0.9, right=15, wrong=4, times=5)
    assert client.decisions.reflex_policy(target=0.9).thresholds["refund"].threshold == 0.9
    assert not client.decisions.may_act("refund", 0.9, target=0.9)
    assert client.decisions.may_act("refund", 0.99, target=0.9)


def test_the_bounds_start_again_at_a_suspension(api, client):
    costs = {"cost_of_error": 2, "cost_of_asking": 1, "max_age_seconds": 0}
    judge(api, 0.99, right=300)
    judge(api, 0.9, right=100)
    assert client.decisions.may_act("refund", 0.9, **costs)
    judge(api, 0.99, wrong=10)
    assert estimate(api) == NOTHING and not client.decisions.may_act("refund", 0.9, **costs)
    judge(api, 0.9, right=20)
    assert estimate(api)["count"] == 20 and client.decisions.may_act("refund", 0.9, **costs)


def test_a_collapse_is_noticed_in_an_agent_that_never_met_the_default_target(api, client):
    costs = {"cost_of_error": 4, "cost_of_asking": 1, "max_age_seconds": 0}
    mixed(api, 0.9, right=9, wrong=1, times=50)
    assert client.decisions.may_act("refund", 0.9, **costs)
    judge(api, 0.9, wrong=15)
    assert estimate(api)["low"] > 0.75 and estimate(api, target=0.8) == NOTHING
    assert not client.decisions.may_act("refund", 0.9, **costs)


def test_costs_are_two_finite_numbers(client):
    for cost in (None, -1, math.nan, math.inf, "5"):
        with pytest.raises(ledger.ValidationError, match="cost_of_asking"):
            client.decisions.may_act("refund", 0.9, cost_of_error=10, cost_of_asking=cost)
