"""Asserting, reinforcing, superseding, correcting, retracting and amending."""

import json

import pytest


def act(api, belief, action, status=None, **body):
    return api.post(f"/v1/assertions/{belief['id']}/{action}", body, status)


def read(api, belief, **query):
    return api.get(f"/v1/assertions/{belief['id']}", **query)


def test_a_belief_is_its_input_with_defaults(api, clock):
    clock.set("2031-01-02T03:04:05Z")
    reply = api.send(
        "POST", "/v1/assertions", {"subject": "user:ines", "predicate": "p", "value": 1}
    )
    belief = reply.json()
    assert (reply.status_code, reply.headers["ledger-position"]) == (201, "1")
    assert belief["recorded_at"] == belief["valid_from"] == "2031-01-02T03:04:05.000000Z"
    expected = {"confidence": 0.85, "status": "active", "visibility": "private", "position": 1}
    assert belief.items() >= {**expected, "user_id": "ines", "agent_id": None}.items()
    assert read(api, belief) == belief == api.items("/v1/assertions")[0]


def test_values_stand_side_by_side_unless_the_predicate_has_one(api):
    for value in ("sesame", "latex"):
        api.believe("odo", "allergy", value)
    api.believe("odo", "employer", "Quillworks")
    api.believe("odo", "administers", "Quillworks wiki")
    api.believe("odo", "employer", "Inkwell")
    assert api.values("odo") == ["sesame", "latex", "Quillworks wiki", "Inkwell"]


def test_declaring_a_predicate_governs_only_later_writes(api):
    api.believe("odo", "desk", "A")
    api.believe("odo", "desk", "B")
    api.call("PUT", "/v1/predicates/desk", {"cardinality": "one"})
    assert api.values("odo") == ["A", "B"]
    api.believe("odo", "desk", "C")
    assert api.values("odo") == ["C"]
    listed = {one["name"]: one["cardinality"] for one in api.items("/v1/predicates", limit=3)}
    assert len(listed) == 8 and listed["desk"] == listed["role"] == "one"


@pytest.mark.parametrize("name", ["a/b", "100%", "a%2Fb", "décidé as", "a?b#c"])
def test_any_name_can_be_declared(api, name):
    path = "/v1/predicates/" + "".join(f"%{byte:02X}" for byte in name.encode())
    assert api.call("PUT", path, {"cardinality": "one"})["name"] == name


def test_restating_reinforces_and_adds_no_confidence(api):
    first = api.believe("ines", "hobby", "bees", confidence=0.6)
    claim = {"subject": "ines", "predicate": "hobby", "value": "bees"}
    api.post("/v1/assertions/batch", {"items": [claim | {"confidence": 0.6}] * 499}, 201)
    again = api.believe("ines", "hobby", "bees", status=200, tags=["hive"])
    assert (again["id"], again["confidence"], again["reinforcements"]) == (first["id"], 0.6, 500)
    assert again["tags"] == ["hive"]
    assert api.believe("ines", "hobby", "bees", confidence="low")["confidence"] == 0.6
    assert api.believe("ines", "hobby", "bees", confidence="confirmed")["confidence"] == 0.99


def test_values_are_equal_as_json_is(api):
    for value in (
        1,
        1.0,
        True,
        "1",
        {"a": 1, "b": [2.0]},
        {"b": [2], "a": 1.0},
        10**30,
        10**30 + 1,
    ):
        api.believe("s", "p", value)
    assert json.dumps(api.values("s")) == json.dumps(
        [1, True, "1", {"a": 1, "b": [2.0]}, 10**30, 10**30 + 1]
    )


def test_names_are_compared_after_nfc(api):
    first = api.believe("cafe\u0301", "p", "v")
    assert api.believe("café", "p", "v", status=200)["id"] == first["id"]
    assert api.values("cafe\u0301") == ["v"] and api.values("Café") == []


def test_a_superseded_value_still_answers_for_earlier_times(api):
    old = api.believe("club", "fee", 40, valid_from="2020-01-01", tags=["money"], confidence=0.5)
    new = act(api, old, "supersede", 201, value=55, valid_from="2024-01-01")
    assert (new["supersedes"], new["tags"], new["confidence"]) == (old["id"], ["money"], 0.85)
    assert (read(api, old)["status"], read(api, old)["superseded_by"]) == ("superseded", new["id"])
    assert api.values("club") == api.values("club", valid_at="2024-01-01") == [55]
    assert api.values("club", valid_at="2023-12-31T23:59:59.999999Z") == [40]
    assert new["id"] in act(api, old, "supersede", 409, value=60)["detail"]


def test_a_corrected_value_was_never_true_but_was_once_believed(api):
    old = api.believe("club", "fee", 40, valid_from="2020-01-01")
    act(api, old, "supersede", value=55, valid_from="2024-01-01")
    before = api.position
    act(api, old, "supersede", value=45, correction=True)
    assert api.values("club", valid_at="2021-01-01") == [45] and api.values("club") == [55]
    assert api.values("club", valid_at="2021-01-01", as_of_position=before) == [40]
    act(api, old, "supersede", 409, value=46, correction=True)


def test_a_retraction_holds_for_all_times_and_can_be_repeated(api):
    belief = api.believe("s", "p", "v", valid_from="2020-01-01")
    assert act(api, belief, "retract", 200) == act(api, belief, "retract", 200)
    assert api.position == 2 and api.values("s", valid_at="2021-01-01") == []
    assert api.values("s", as_of=belief["recorded_at"]) == ["v"]
    act(api, belief, "supersede", 409, value="w")


@pytest.mark.parametrize(("restore", "expected"), [(False, []), (True, ["Ghent"])])
def test_a_retraction_restores_the_previous_value_only_if_asked(api, restore, expected):
    api.believe("odo", "location", "Ghent", valid_from="2020-01-01")
    wrong = api.believe("odo", "location", "Tartu", valid_from="2022-01-01")
    act(api, wrong, "retract", restore_previous=restore)
    assert api.values("odo") == expected
    assert api.values("odo", valid_at="2021-01-01") == ["Ghent"]


def test_a_backfill_leaves_earlier_answers_unchanged(api):
    api.believe("odo", "location", "Ghent", valid_from="2024-01-01")
    tartu = api.believe("odo", "location", "Tartu", valid_from="2019-01-01")
    assert tartu["valid_to"] == "2024-01-01T00:00:00.000000Z"
    assert (api.values("odo"), api.values("odo", valid_at="2020-01-01")) == (["Ghent"], ["Tartu"])
    assert api.values("odo", valid_at="2020-01-01", as_of_position=1) == []
    api.believe("odo", "location", "Oslo", 409, valid_from="2018-01-01", valid_to="2019-06-01")


def test_a_bounded_belief_splits_the_one_that_it_interrupts(api):
    api.believe("odo", "location", "Ghent", valid_from=None)
    api.believe("odo", "location", "Oslo", valid_from="2021-01-01", valid_to="2021-12-31")
    years = [api.values("odo", valid_at=f"{year}-01-01") for year in (1900, 2021, 2022)]
    assert years == [["Ghent"], ["Oslo"], ["Ghent"]]


def test_a_value_that_returns_within_one_command_is_a_third_belief(api):
    api.call("PUT", "/v1/predicates/on_call", {"cardinality": "one"})
    items = [
        {"subject": "odo", "predicate": "on_call", "value": value, "valid_from": f"{year}-01-01"}
        for year, value in enumerate((True, False, True), 2020)
    ]
    beliefs = api.post("/v1/assertions/batch", {"items": items})["items"]
    assert api.values("odo") == [True]
    history = api.items(f"/v1/assertions/{beliefs[0]['id']}/history", limit=2)
    assert [line["type"] for line in history].count("belief.asserted") == 3
    assert [line["position"] for line in history] == [6, 5, 4, 3, 2] and "salt" not in history[0]


def test_a_position_inside_a_command_stands_for_its_end(api):
    api.post(
        "/v1/assertions/batch", {"items": [dict(subject="s", predicate="p", value=v) for v in "ab"]}
    )
    api.believe("s", "p", "c")
    assert [api.values("s", as_of_position=n) for n in (0, 1, 3)] == [[], [*"ab"], [*"abc"]]
    assert "as_of_position" in api.get("/v1/assertions", 422, as_of_position=4)["detail"]


def test_time_goes_forward_when_the_clock_steps_back(api, clock):
    clock.set("2031-01-01")
    first = api.believe("odo", "role", "clerk")
    clock.advance(hours=-5)
    assert api.believe("odo", "role", "judge")["recorded_at"] > first["recorded_at"]
    assert api.values("odo") == ["judge"]


def test_a_derived_belief_is_no_more_confident_than_its_weakest_source(api):
    sources = [api.believe("s", "p", c, confidence=c)["id"] for c in (0.9, 0.4)]
    derived = api.believe("s", "q", "v", confidence=1, derived_from=sources)
    assert (derived["confidence"], derived["source"]) == (0.4, "derived")
    assert api.believe("s", "q", "v", confidence=1)["confidence"] == 0.4
    assert "derived_from" in api.believe("s", "q", "w", 422, derived_from=["nothing"])["detail"]


def test_amending_changes_attributes_and_respects_the_new_projects_slot(api):
    belief = api.believe("db", "name", "hive")
    api.believe("db", "name", "comb", project="bees")
    path = f"/v1/assertions/{belief['id']}"
    api.call("PATCH", path, {"project": "bees"}, 409)
    amended = api.call("PATCH", path, {"project": "wasps", "pinned": True}, 200)
    assert amended == belief | {"project": "wasps", "pinned": True}
    assert api.values("db", project="wasps") == ["hive"]
    assert read(api, belief, as_of_position=1) == belief


def test_a_batch_is_all_or_nothing(api):
    good = {"subject": "s", "predicate": "p", "value": 1}
    bad = good | {"valid_from": "2020-01-01", "valid_to": "2019-12-31"}
    problem = api.post("/v1/assertions/batch", {"items": [good, bad]}, 422)
    assert problem["detail"].startswith("items[1].valid_to") and api.position == 0


def test_lists_are_newest_first_and_paged(api):
    items = [{"subject": "s", "predicate": "p", "value": n} for n in range(250)]
    api.post("/v1/assertions/batch", {"items": items})
    assert [one["value"] for one in api.get("/v1/assertions")["items"]] == [*range(249, 149, -1)]
    assert api.values("s", limit=50) == [*range(250)]


def test_a_successor_may_have_its_own_end_but_not_reach_into_a_later_value(api):
    years = {"valid_from": "2020-01-01", "valid_to": "2022-01-01", "metadata": {"n": 1}}
    change = {"value": "new", "valid_from": "2021-01-01"}
    many, one = (api.believe("user:ines", name, "old", **years) for name in ("hobby", "role"))
    act(api, many, "supersede", 422, **change, valid_to="2020-06-01")
    endless = act(api, many, "supersede", **change, valid_to=None, metadata={})
    assert (endless["valid_to"], endless["metadata"]) == (None, {})
    api.believe("user:ines", "role", "later", valid_from="2023-01-01")
    act(api, one, "supersede", 422, **change, valid_to=None)
    shorter = act(api, one, "supersede", **change, valid_to="2021-06-01")
    assert (shorter["valid_to"][:10], shorter["metadata"]) == ("2021-06-02", {"n": 1})
