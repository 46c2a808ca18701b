from functools import partial

import pytest

import ledger
from ledger.wire.codec import decode
from ledger.wire.reflex import ReflexPolicy
from tests.support.decisions import judge, outcome, record

PATH = "/v1/reflex-policy"


def threshold(api, **query):
    return api.get(PATH, **query)["thresholds"]["refund"]["threshold"]


def test_until_the_data_earns_a_threshold_the_policy_is_the_baseline(api):
    assert api.get(PATH) == {"version": "baseline/v1", "target": 0.95, "thresholds": {}}
    judge(api, 0.99, right=100, unresolved=200)
    policy = api.get(PATH)
    assert policy["version"] == "baseline/v1"
    assert policy["thresholds"] == {
        "refund": {
            "threshold": None,
            "measured": False,
            "support": 0,
            "coverage": 0,
            "resolved": 100,
        }
    }


def test_the_threshold_is_the_lowest_tested_confidence_that_reaches_the_target(api):
    judge(api, 1, right=200)
    judge(api, 0.875, right=99, wrong=1, unresolved=20)
    judge(api, 0.7, unresolved=20)
    for _ in range(6):
        judge(api, 0.6, right=5, wrong=5)
    assert api.get(PATH)["thresholds"]["refund"] == {
        "threshold": 0.87,
        "measured": True,
        "support": 300,
        "coverage": 0.8,
        "resolved": 360,
    }
    policy = decode(ReflexPolicy, api.send("GET", PATH).content)
    assert policy.may_act("refund", 0.87) and not policy.may_act("refund", 0.86)
    assert threshold(api, target=0.75) == 0.6
    assert threshold(api, target=0.999) is None


def test_the_version_changes_only_when_a_threshold_does(api):
    judge(api, 0.99, right=200)
    earned = api.get(PATH)["version"]
    judge(api, 0.99, right=1)
    judge(api, 0.99, right=1, question="another")
    assert api.get(PATH)["version"] == earned != "baseline/v1"
    judge(api, 0.9, right=20)
    assert api.get(PATH)["version"] not in (earned, "baseline/v1")


def test_a_threshold_is_withdrawn_when_outcomes_turn_bad_but_the_past_keeps_it(api):
    judge(api, 0.99, right=200)
    position, earned = api.position, api.get(PATH)
    judge(api, 0.99, wrong=10)
    assert (threshold(api), api.get(PATH)["version"]) == (None, "baseline/v1")
    assert api.get(PATH, as_of_position=position) == earned


def test_an_unchanged_policy_is_not_sent_again(api):
    judge(api, 0.99, right=194)
    cached = {"If-None-Match": api.send("GET", PATH).headers["etag"]}
    api.believe("user:ines", "hobby", "bees")
    again = api.send("GET", PATH, headers=cached)
    assert (again.status_code, again.content) == (304, b"")
    judge(api, 0.99, right=1)
    assert api.call("GET", PATH, status=200, headers=cached)["thresholds"]["refund"]["measured"]


def test_each_policy_earns_its_threshold_alone(api):
    judge(api, 0.99, right=200, policy="careful")
    assert api.get(PATH)["thresholds"] == {}
    judge(api, 0.99, wrong=50, policy="hasty")
    assert [threshold(api, policy=name) for name in ("careful", "hasty")] == [0.99, None]


def test_another_policys_results_neither_cause_nor_lift_a_suspension(api):
    with ledger.Client(api.url, api.key) as client:
        may_act = partial(client.decisions.may_act, "refund", 0.99, max_age_seconds=0)
        judge(api, 0.99, right=200)
        judge(api, 0.99, wrong=10, policy="hasty")
        assert may_act()
        judge(api, 0.99, wrong=10)
        judge(api, 0.99, right=200, policy="careful")
        assert may_act(policy="careful") and not may_act()
    assert refund(api)["suspended"] and api.get(PATH) == api.get(PATH, policy="baseline/v1")


def test_a_user_cannot_earn_a_threshold_for_the_backend(api):
    ines = api.with_key(user_id="ines")
    judge(ines, 0.99, right=200)
    assert (threshold(ines), threshold(api), threshold(api, user_id="ines")) == (0.99, None, None)


def test_erased_decisions_no_longer_support_a_threshold(api):
    judge(api, 0.99, right=200, user_id="ines")
    assert threshold(api) == 0.99
    api.post("/v1/erasures", {"user_id": "ines"})
    assert api.get(PATH)["thresholds"] == {}


@pytest.mark.parametrize("target", ["0", "1", "95", "-0.5", "nan", "inf", "high", ""])
def test_a_target_that_is_no_provable_accuracy_is_refused(api, target):
    assert api.get(PATH, 422, target=target)["detail"].startswith("target: ")


def refund(api, **query):
    return api.get(PATH, **query)["thresholds"]["refund"]


def test_ten_failures_suspend_a_long_record_until_later_outcomes_earn_it_again(api, clock):
    clock.set("2031-01-01")
    for _ in range(10):
        judge(api, 0.99, right=495, wrong=5)
    position, earned = api.position, refund(api)
    assert earned["threshold"] == 0.99 and "suspended" not in earned
    clock.set("2031-01-02")
    judge(api, 0.99, right=30)
    judge(api, 0.99, wrong=10)
    clock.set("2031-01-03")
    judge(api, 0.99, right=194)
    suspended = refund(api)
    assert (suspended["threshold"], suspended["suspended"]) == (None, True)
    assert suspended["suspended_at"].startswith("2031-01-02")
    assert refund(api, as_of_position=api.position) == suspended
    judge(api, 0.99, right=1)
    again = refund(api)
    assert (again["threshold"], again["support"], again["resolved"]) == (0.99, 195, 5235)
    assert "suspended" not in again and again["suspended_at"] == suspended["suspended_at"]
    assert refund(api, as_of_position=position) == earned


@pytest.mark.parametrize("way", ["corrected", "erased"])
def test_a_suspension_ends_with_the_failures_that_caused_it(api, way):
    judge(api, 0.99, right=400)
    judge(api, 0.99, wrong=10, user_id="ines")
    assert refund(api)["suspended"]
    if way == "erased":
        api.post("/v1/erasures", {"user_id": "ines"})
    else:
        failed = api.items("/v1/decisions", verdict="wrong")
        record(api, *(outcome(one["id"], correct=True) for one in failed))
    assert (threshold(api), refund(api).get("suspended_at")) == (0.99, None)


def test_a_user_can_neither_suspend_the_backends_threshold_nor_earn_it_back(api):
    ines = api.with_key(user_id="ines")
    judge(api, 0.99, right=400, user_id="ines")
    judged = api.items("/v1/decisions", limit=1000)
    judge(ines, 0.99, wrong=10)
    assert (threshold(api), refund(ines)["suspended"]) == (0.99, True)
    judge(api, 0.99, wrong=10)
    record(ines, *(outcome(one["id"], correct=True) for one in judged))
    assert refund(api)["suspended"] and refund(api, as_of_position=api.position)["suspended"]


@pytest.mark.parametrize(("right", "wrong"), [(980, 15), (300, 1)])
def test_good_results_at_high_confidence_carry_no_failing_band(api, right, wrong):
    judge(api, 0.99, right=right)
    judge(api, 0.3, wrong=wrong)
    assert threshold(api) == 0.99
