from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.settings import read_settings
from ledger.wire.errors import ValidationError
from tests.support.site import Site

PATH = "/v1/signals"


@pytest.fixture(autouse=True)
def _still_clock(clock):
    clock.set("2100-01-10")


def feel(api, kind="concern", status=201, headers=None, **fields):
    body = {"user_id": "ines", "type": kind, "content": "the launch", **fields}
    return api.post(PATH, body, status, headers=headers)


def snapshot(api, **query):
    return api.get(PATH, user_id="ines", **query)


def shown(api, **query):
    return [one["id"] for one in snapshot(api, **query)["signals"]]


def test_a_signal_has_defaults_and_can_be_read_back(api):
    signal = feel(api)
    assert signal == signal | {
        "user_id": "ines",
        "intensity": 0.7,
        "current_intensity": 0.7,
        "half_life_hours": 24,
        "occurred_at": "2100-01-10T00:00:00.000000Z",
        "resolved": False,
    }
    assert snapshot(api)["signals"] == [api.get(f"{PATH}/{signal['id']}")] == [signal]


def test_intensity_halves_each_day_and_the_past_keeps_its_own(api, clock):
    signal = feel(api, intensity=0.8)
    clock.advance(hours=48)
    assert snapshot(api)["signals"][0]["current_intensity"] == 0.2
    assert snapshot(api, as_of="2100-01-11")["aggregate_intensity"] == 0.4
    assert snapshot(api, as_of_position=signal["position"])["aggregate_intensity"] == 0.8
    assert shown(api, as_of="2100-01-09") == shown(api, as_of_position=0) == []


def test_a_signal_may_be_five_minutes_ahead_and_does_not_grow(api):
    problem = feel(api, status=422, occurred_at="2100-01-10T00:05:00.000001Z")
    assert problem["detail"].startswith("occurred_at: ")
    feel(api, occurred_at="2100-01-10T00:05:00Z")
    assert snapshot(api)["aggregate_intensity"] == 0.7


def test_a_signal_keeps_the_half_life_that_was_set_when_it_was_recorded(new_database):
    with new_database() as place:
        with Site(*place, signal_half_life_hours={"concern": 6}) as site:
            site.clock.set("2100-01-10")
            for kind in ("concern", "tension"):
                feel(site.tenant("one"), kind, intensity=0.8)
        with Site(*place) as site:
            site.clock.set("2100-01-11")
            api = site.tenant("one")
            api.cli("rebuild", "signals")
            current = {one["type"]: one["current_intensity"] for one in snapshot(api)["signals"]}
    assert current == pytest.approx({"concern": 0.05, "tension": 0.4})


@pytest.mark.parametrize("value", ['{"concern": 0}', '{"concern": 1e999}', '{"joy": 1}', "12"])
def test_a_half_life_that_cannot_work_is_refused_at_start(monkeypatch, value):
    monkeypatch.setenv("LEDGER_SIGNAL_HALF_LIFE_HOURS", value)
    with pytest.raises(ValidationError, match="LEDGER_SIGNAL_HALF_LIFE_HOURS"):
        read_settings()


def test_the_window_is_72_hours_and_the_limit_only_shortens_the_list(api, clock):
    clock.advance(days=1)
    edge = feel(api, intensity=0.8, occurred_at="2100-01-09")["id"]
    old = feel(api, occurred_at="2100-01-08T23:59:59.999999Z")["id"]
    new = feel(api, intensity=0.6, occurred_at="2100-01-11")["id"]
    clock.advance(days=1)
    assert shown(api) == [new, edge]
    assert shown(api, window_hours=73) == [new, edge, old]
    assert shown(api, limit=1) == [new]
    assert snapshot(api, limit=1)["aggregate_intensity"] == pytest.approx((0.3 + 0.1) / 2)


def test_filters_narrow_the_list_and_its_figures(api):
    worry = feel(api, about_subject="project:launch")["id"]
    thanks = feel(api, "gratitude")["id"]
    assert (shown(api, type="gratitude"), shown(api, about_subject="project:launch")) == (
        [thanks],
        [worry],
    )
    assert snapshot(api)["trajectory"] == "warming"
    assert snapshot(api, type="gratitude")["trajectory"] == "stable"


def test_the_trajectory_goes_by_when_signals_occurred_and_ignores_decay(api):
    feel(api, "gratitude", intensity=0.6)
    feel(api, "gratitude", intensity=0.9, occurred_at="2100-01-08")
    assert snapshot(api)["trajectory"] == "cooling"


def test_a_resolved_signal_leaves_the_list_but_not_the_trajectory(api):
    worry, thanks = feel(api), feel(api, "gratitude", intensity=0.2)
    path = f"{PATH}/{worry['id']}/resolve"
    assert api.post(path, {"resolved_by": "nothing"}, 422)["detail"].startswith("resolved_by: ")
    resolved = api.post(path, {"resolved_by": thanks["id"]}, 200)
    assert (resolved["resolved"], resolved["resolved_by"]) == (True, thanks["id"])
    after = snapshot(api)
    assert (after["trajectory"], after["aggregate_intensity"]) == ("warming", pytest.approx(0.2))
    assert shown(api, as_of_position=thanks["position"]) == [thanks["id"], worry["id"]]
    position = api.position
    assert (api.post(path)["resolved_by"], api.position) == (thanks["id"], position)
    api.post(f"{PATH}/{thanks['id']}/resolve")
    assert snapshot(api) == {"signals": [], "trajectory": "warming", "aggregate_intensity": 0}


@pytest.mark.parametrize("about", [None, "project:launch"])
def test_a_positive_signal_resolves_only_that_users_earlier_negatives_on_its_subject(api, about):
    then = {"about_subject": about, "occurred_at": "2100-01-09"}
    conflicting = [feel(api, kind, **then) for kind in ("frustration", "confusion")]
    conflicting.append(feel(api, "tension", resolve_conflicting=True, **then))
    others = [
        feel(api, "sentiment", **then),
        feel(api, "gratitude", **then),
        feel(api, user_id="odo", **then),
        feel(api, **then | {"about_subject": None if about else "project:launch"}),
        feel(api, about_subject=about),
    ]
    relief = feel(api, "satisfaction", resolve_conflicting=True, **then)
    assert {api.get(f"{PATH}/{one['id']}")["resolved_by"] for one in conflicting} == {relief["id"]}
    assert not any(api.get(f"{PATH}/{one['id']}")["resolved"] for one in others)


def test_an_agent_sees_and_resolves_only_shared_signals_and_its_own(api):
    scout, rival = api.scoped(agent="scout"), api.scoped(agent="rival")
    private, shared = feel(scout)["id"], feel(scout, shared=True)["id"]
    assert shown(rival) == [shared]
    rival.post(f"{PATH}/{private}/resolve", status=404)
    thanks = feel(rival, "gratitude", resolve_conflicting=True)["id"]
    assert shown(scout) == [private]
    assert rival.get(f"{PATH}/{shared}")["resolved_by"] == thanks
    assert scout.get(f"{PATH}/{shared}")["resolved_by"] is None


def test_the_user_comes_from_the_scope_or_must_be_named(api):
    ines = api.with_key(user_id="ines")
    feel(ines, user_id=None)
    assert len(ines.get(PATH)["signals"]) == 1
    feel(ines, user_id="odo", status=403)
    ines.get(PATH, 403, user_id="odo")
    feel(api.with_key("reader"), status=403)
    for problem in (feel(api, user_id=None, status=422), api.get(PATH, 422)):
        assert problem["detail"].startswith("user_id: ")


def test_one_idempotency_key_gives_one_event_also_at_the_same_instant(api):
    once = {"Idempotency-Key": "k"}
    with ThreadPoolExecutor(12) as pool:
        ids = set(pool.map(lambda _: feel(api, headers=once)["id"], range(12)))
    feel(api, content="something else", headers=once, status=409)
    assert (len(ids), api.position) == (1, 1)
    api.post("/v1/erasures", {"user_id": "ines"})
    feel(api, headers=once, status=410)
    assert shown(api) == []


def test_erasing_a_signal_does_not_revive_what_it_resolved(api):
    feel(api)
    api.post("/v1/erasures", {"id": feel(api, "gratitude", resolve_conflicting=True)["id"]})
    assert snapshot(api) == {"signals": [], "trajectory": "stable", "aggregate_intensity": 0}


def test_erasing_a_subject_or_a_user_takes_the_signals_about_them(api):
    kept = feel(api)["id"]
    for subject in ("project:launch", "user:odo"):
        feel(api, about_subject=subject)
    api.post("/v1/erasures", {"subject": "project:launch"})
    api.post("/v1/erasures", {"user_id": "odo"})
    assert shown(api) == [kept]


@pytest.mark.parametrize(
    "bad",
    [
        {"type": "joy"},
        {"content": ""},
        {"content": "\0"},
        {"content": "\ud83d"},
        {"content": "x" * 65_537},
        {"intensity": 1.1},
        {"intensity": float("nan")},
        {"about_subject": ""},
        {"occurred_at": "2100-01-09T00:00:00"},
        {"intensty": 1},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_a_bad_signal_is_named_and_nothing_is_written(api, bad):
    assert next(iter(bad)) in feel(api, status=422, **bad)["detail"]
    assert api.position == 0


def test_a_bad_query_is_named(api):
    bad = [("window_hours", value) for value in ("0", "nan", "1e300")]
    for name, value in [*bad, ("type", "joy"), ("about_subject", ""), ("as_of_position", "1")]:
        assert api.get(PATH, 422, user_id="ines", **{name: value})["detail"].startswith(name)


def test_the_series_has_the_count_and_mean_signed_intensity_of_each_bucket(api):
    feel(api, "gratitude", intensity=0.9, occurred_at="1969-12-31T23:59:59.999999Z")
    feel(api, "sentiment", occurred_at="1970-01-01T00:00:00Z")
    worry = feel(api, intensity=0.5, occurred_at="1970-01-01T01:00:00Z")
    api.post(f"{PATH}/{worry['id']}/resolve")
    feel(api, user_id="odo", occurred_at="1970-01-01")

    def series(**query):
        buckets = api.items(f"{PATH}/series", user_id="ines", **query)
        return [(one["start"][:13], one["count"], one["mean_intensity"]) for one in buckets]

    assert series() == [("1970-01-01T00", 2, -0.25), ("1969-12-31T00", 1, 0.9)]
    hours = [("1970-01-01T01", 1, -0.5), ("1970-01-01T00", 1, 0), ("1969-12-31T23", 1, 0.9)]
    assert series(bucket="hour", limit=1) == hours
    assert series(bucket="hour", as_of_position=2) == hours[1:]
    assert series(**{"from": "1970-01-01", "to": "1970-01-01T01:00:00Z"}) == hours[1:2]
