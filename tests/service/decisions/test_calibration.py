import csv
import math
from random import Random
from statistics import fmean

import pytest

from tests.support.api import Api
from tests.support.data import public_data
from tests.support.decisions import decision, judge, outcome, record

PATH = "/v1/calibration"


def test_figures_over_nothing_are_null(api):
    judge(api, 0.5, unresolved=2)
    empty = dict.fromkeys(["mean_confidence", "accuracy", "accuracy_low", "accuracy_high"])
    assert api.get(PATH) == {
        "count": 0,
        "unresolved": 2,
        "brier": None,
        "log_loss": None,
        "ece": None,
        "bins": [{"lower": n / 10, "upper": (n + 1) / 10, "count": 0, **empty} for n in range(10)],
    }


def test_bins_include_their_lower_edge_and_the_last_includes_1(api):
    for confidence in (0, 0.29, 0.299999, 0.3, 0.57, 0.99, 1):
        judge(api, confidence, right=1)

    def filled(bins):
        return {b["lower"]: b["count"] for b in api.get(PATH, bins=bins)["bins"] if b["count"]}

    assert filled(10) == {0: 1, 0.2: 2, 0.3: 1, 0.5: 1, 0.9: 2}
    assert filled(100) == {0: 1, 0.29: 2, 0.3: 1, 0.57: 1, 0.99: 2}
    for bins in (0, 3, 200, "ten"):
        assert api.get(PATH, 422, bins=bins)["detail"].startswith("bins: ")


@pytest.mark.parametrize(
    ("right", "wrong", "interval"),
    [(81, 182, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (20, 0, (0.8389, 1))],
)
def test_accuracy_has_a_wilson_interval(api, right, wrong, interval):
    judge(api, 0.5, right, wrong)
    (only,) = api.get(PATH, bins=1)["bins"]
    assert (only["accuracy_low"], only["accuracy_high"]) == pytest.approx(interval, abs=5e-5)


@pytest.mark.parametrize(("confidence", "right", "wrong"), [(1, 0, 1), (0, 1, 0)])
def test_being_certain_and_wrong_has_a_finite_log_loss(api, confidence, right, wrong):
    judge(api, confidence, right, wrong)
    figures = api.get(PATH)
    assert (figures["brier"], figures["log_loss"]) == (1, pytest.approx(-math.log(0.000001)))


def by_hand(made, user=None, agent=None, **equal):
    """Calibration over five bins, from the definitions."""
    seen = [
        one
        for one in made.values()
        if user in (None, one["user_id"]) and (agent is None or one["agent_id"] in (None, agent))
        if all(one[name] == value for name, value in equal.items())
    ]
    judged = [(d["confidence"], d.get("backend", d.get("own") if user else None)) for d in seen]
    judged = [(p, right) for p, right in judged if right is not None]
    figures = {"count": len(judged), "unresolved": len(seen) - len(judged)}
    if not judged:
        return figures
    gaps = [sum(right - p for p, right in judged if int(p * 5) == n) for n in range(5)]
    return figures | {
        "brier": fmean((p - right) ** 2 for p, right in judged),
        "log_loss": fmean(-math.log(p if right else 1 - p) for p, right in judged),
        "ece": sum(map(abs, gaps)) / len(judged),
    }


def test_every_scope_agrees_with_the_definitions_now_in_the_past_and_after_erasure(api):
    random, made, moments = Random(1), {}, {}
    own_keys = {user: api.with_key(user_id=user) for user in ("ines", "odo")}
    for step in range(150):
        if step < 5 or random.random() < 0.4:
            made[f"d{step}"] = decision(
                f"d{step}",
                confidence=random.randrange(1, 10**6) / 10**6,
                question=random.choice("ab"),
                policy=random.choice("pq"),
                user_id=random.choice([None, "ines", "odo"]),
                agent_id=random.choice([None, "scout", "rival"]),
            )
            record(api, made[f"d{step}"])
        else:
            one, correct = random.choice(list(made.values())), random.random() < 0.7
            by_user = one["user_id"] is not None and random.random() < 0.5
            record(
                own_keys[one["user_id"]] if by_user else api, outcome(one["id"], correct=correct)
            )
            made[one["id"]] = one | {"own" if by_user else "backend": correct}
        if step % 50 == 20:
            moments[api.position] = dict(made)

    def check(erased):
        past = [({"as_of_position": position}, then) for position, then in moments.items()]
        for when, then in [({}, made), *past]:
            left = {name: one for name, one in then.items() if one["user_id"] not in erased}
            for scope in [(), ("ines",), (None, "scout"), ("ines", "rival")]:
                for equal in [{}, {"question": "a"}, {"policy": "p"}, {"user_id": "ines"}]:
                    expected = by_hand(left, *scope, **equal)
                    found = api.scoped(*scope).get(PATH, bins=5, **when, **equal)
                    assert {name: found[name] for name in expected} == pytest.approx(expected)

    check(erased=[])
    api.post("/v1/erasures", {"user_id": "odo"})
    check(erased=["odo"])


def test_a_century_of_football_forecasts_gives_the_known_scores_also_after_a_rebuild(installation):
    with public_data("nfl-elo.csv").open(newline="") as file:
        games = [game for game in csv.DictReader(file) if game["result1"] != "0.5"]
    items = []
    for n, game in enumerate(games):
        forecast = {"choice": game["team1"], "confidence": float(game["elo_prob1"])}
        winner = game["team1" if game["result1"] == "1" else "team2"]
        items.append(decision(f"g{n}", question="winner", decided_at=game["date"], **forecast))
        items.append(outcome(f"g{n}", actual=winner))
    key = installation.key()
    with installation.serving() as server:
        api = Api(server.url, key)
        for start in range(0, len(items), 2000):
            record(api, *items[start : start + 2000])

        def answers():
            years = api.items(f"{PATH}/series", bucket="year")
            return api.get(PATH), years, api.get("/v1/reflex-policy", target=0.8)

        before = figures, years, policy = answers()
        assert (figures["count"], figures["unresolved"]) == (16_494, 0)
        assert (round(figures["brier"], 4), round(figures["ece"], 4)) == (0.2117, 0.0072)
        assert sum(year["count"] for year in years) == 16_494
        earned = policy["thresholds"]["winner"]["threshold"]
        assert fmean(g["result1"] == "1" for g in games if float(g["elo_prob1"]) >= earned) > 0.8
        installation.run("rebuild")
        assert answers() == before
