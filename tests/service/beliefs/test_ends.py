"""Where a belief ends: a date alone, and a successor's end."""

from itertools import permutations

import pytest

NOON = "2026-06-30T12:00:00Z"
MIDNIGHT_BEFORE, MIDNIGHT_AFTER = "2026-06-30T00:00:00.000000Z", "2026-07-01T00:00:00.000000Z"
GHENT = {"value": "Ghent", "valid_from": "2020-01-01"}
TARTU = {"value": "Tartu", "valid_from": "2026-03-01", "valid_to": "2026-06-30"}
TRIAL = {"valid_from": "2026-06-17", "valid_to": "2026-06-30"}
PARIS = {"value": "Paris", "valid_from": "2026-06-30"}


def directly(api, subject, claim):
    api.believe(subject, "location", **claim)


def by_intake(api, subject, claim):
    candidate = {"subject": subject, "predicate": "location", **claim}
    body = {"correlation_id": "c", "agent_id": "scout", "candidates": [candidate]}
    [item] = api.post("/v1/intake", body)["items"]
    assert item["status"] in ("accepted", "reinforced"), item


def supersede(api, belief, value, status=None, **fields):
    return api.post(f"/v1/assertions/{belief['id']}/supersede", {"value": value, **fields}, status)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("2026-06-30", MIDNIGHT_AFTER),
        ("2026-06-30T00:00:00Z", MIDNIGHT_BEFORE),
        ("9999-12-31", "9999-12-31T23:59:59.999999Z"),
    ],
)
def test_a_date_alone_includes_its_day_and_a_time_is_exact(api, given, stored):
    start = {"valid_from": "2026-01-01"}
    edge = {"from_subject": "a", "relationship_type": "knows", **start}
    still_open = api.post("/v1/relationships", edge | {"to_subject": "c"})
    ended = [
        api.believe("a", "insured", "yes", valid_to=given, **start),
        supersede(api, api.believe("b", "plan", 1, **start), 2, correction=True, valid_to=given),
        api.post("/v1/relationships", edge | {"to_subject": "b", "valid_to": given}),
        api.post(f"/v1/relationships/{still_open['id']}/end", {"valid_to": given}),
    ]
    assert [record["valid_to"] for record in ended] == [stored] * 4


def test_a_fact_of_one_day_is_shown_to_the_model_with_that_day(api):
    api.believe("user:ada", "on_leave", "yes", valid_from="2026-06-30", valid_to="2026-06-30")
    assert api.values("user:ada", valid_at=NOON) == ["yes"]
    api.believe("user:ada", "insured", "yes", valid_to="2226-06-30")
    assert 'until="2226-06-30"' in api.get("/v1/context", user_id="ada")["text"]


@pytest.mark.parametrize("write", [directly, by_intake])
@pytest.mark.parametrize("start", ["2026-06-30", "2026-06-30T09:00:00Z"])
def test_the_next_value_takes_the_last_day_in_either_order(api, write, start):
    for number, claims in enumerate(permutations([TARTU, PARIS | {"valid_from": start}])):
        subject = f"user:u{number}"
        for claim in (*claims, TARTU):
            write(api, subject, claim)
        assert api.values(subject, valid_at="2026-06-29T23:00:00Z") == ["Tartu"]
        assert api.values(subject, valid_at=NOON) == ["Paris"]
        assert api.values(subject, valid_at="2030-01-01") == ["Paris"]


def test_the_next_value_is_not_cut_short_by_an_earlier_ones_remainder(api):
    rome = {"value": "Rome", "valid_from": "2028-01-01"}
    for number, claims in enumerate(permutations([TARTU, PARIS, rome])):
        subject = f"user:u{number}"
        for claim in (GHENT, *claims):
            directly(api, subject, claim)
        times = ("2026-02-01", "2026-06-29", NOON, "2027-01-01", "2029-01-01")
        held = [api.values(subject, valid_at=time) for time in times]
        assert held == [["Ghent"], ["Tartu"], ["Paris"], ["Paris"], ["Rome"]]


def test_a_repeat_on_the_last_day_is_no_next_value(api):
    for claim in (GHENT, TARTU, {"value": "Tartu", "valid_from": NOON}):
        directly(api, "user:ada", claim)
    assert api.values("user:ada", valid_at="2026-07-01") == ["Ghent"]


def test_a_held_candidate_keeps_its_last_day_for_the_next_value(api):
    directly(api, "user:ada", GHENT)
    candidate = {"subject": "user:ada", "predicate": "location", **TARTU}
    body = {"correlation_id": "c", "agent_id": "scout", "candidates": [candidate]}
    [item] = api.post("/v1/intake", body)["items"]
    assert item["attributes"]["valid_to"] == MIDNIGHT_AFTER
    directly(api, "user:ada", PARIS)
    api.post(f"/v1/intake/{item['id']}/resolve", {"action": "replace"})
    assert api.values("user:ada", valid_at="2026-06-29") == ["Tartu"]
    assert api.values("user:ada", valid_at=NOON) == ["Paris"]


@pytest.mark.parametrize("predicate", ["plan", "role"])
def test_only_a_correction_inherits_the_end(api, predicate):
    def trial(subject):
        return api.believe(subject, predicate, "trial", **TRIAL)

    assert supersede(api, trial("a"), "gold", valid_from="2026-06-20")["valid_to"] is None
    assert api.values("a", valid_at="2030-01-01") == ["gold"]
    assert supersede(api, trial("b"), "gold", correction=True)["valid_to"] == MIDNIGHT_AFTER
    assert supersede(api, trial("c"), "gold", valid_from="2026-06-17")["valid_to"] == MIDNIGHT_AFTER


def test_a_successor_stops_where_the_next_value_starts(api):
    trial = api.believe("a", "role", "trial", **TRIAL)
    later = api.believe("a", "role", "retired", valid_from="2030-01-01")
    refusal = supersede(api, trial, "gold", 422, valid_from="2026-06-20", valid_to="2031-01-01")
    assert later["id"] in refusal["detail"]
    assert supersede(api, trial, "gold", valid_from="2026-06-20")["valid_to"] == later["valid_from"]


def test_a_restored_trial_ends_when_it_was_to_end(api):
    gold = supersede(api, api.believe("a", "plan", "trial", **TRIAL), "gold", valid_from=NOON)
    api.post(f"/v1/assertions/{gold['id']}/retract", {"restore_previous": True})
    assert api.values("a", valid_at=NOON) == ["trial"]
    assert api.values("a", valid_at="2026-07-01") == []
