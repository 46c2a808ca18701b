from concurrent.futures import ThreadPoolExecutor

import pytest

INES = "user:ines"


def fact(predicate, value, **fields):
    return {"subject": INES, "predicate": predicate, "value": value, **fields}


def submit(api, *candidates, agent="scout", status=200, **fields):
    body = {"correlation_id": "turn-1", "agent_id": agent, "candidates": candidates, **fields}
    return api.post("/v1/intake", body, status)


def one(api, *candidate, agent="scout", **fields):
    return submit(api, fact(*candidate, **fields), agent=agent)["items"][0]


def resolve(api, item, action, status=200):
    return api.post(f"/v1/intake/{item['id']}/resolve", {"action": action}, status)


def pending(api, path="/v1/intake/pending", **query):
    page = api.call("GET", path, params={"agent_id": "scout", **query})
    return [item["value"] for item in page["items"]]


def govern(api, **policy):
    api.post("/v1/agents", {"id": "scout", "name": "Scout", "memory_policy": policy})


def test_each_candidate_gets_its_own_item_and_sees_those_before_it(api):
    result = submit(
        api,
        fact("location", "Ghent"),
        fact("location", "ghent"),
        fact("location", "Tartu"),
        fact("hobby", None),
        fact("hobby", "bees"),
        fact("hobby", "Bees"),
        context={"turn": 4},
    )
    items = result["items"]
    assert [result[n] for n in ("accepted", "reinforced", "conflicts", "rejected")] == [2, 2, 1, 1]
    assert [item["reason"] for item in items] == [
        *("new", "duplicate", "contradicts", "invalid", "new", "duplicate")
    ]
    assert len({item["id"] for item in items}) == 6
    assert len({item["belief_id"] for item in items[:3]}) == 1
    assert (items[2]["existing_value"], items[2]["context"]) == ("Ghent", {"turn": 4})
    assert items[3]["detail"].startswith("value")
    assert api.values(INES) == ["Ghent", "bees"]


@pytest.mark.parametrize(
    ("action", "now", "then"),
    [("keep", "Ghent", "Ghent"), ("replace", "Tartu", "Ghent"), ("correct", "Tartu", "Tartu")],
)
def test_a_conflict_changes_nothing_until_it_is_resolved(api, action, now, then):
    belief = api.believe(INES, "location", "Ghent", valid_from="2020-01-01", pinned=True)
    item = one(api, "location", "Tartu", provenance="she said so")
    assert api.get(f"/v1/assertions/{belief['id']}") == belief | {"contested": True}
    assert pending(api) == ["Tartu"]

    resolved = resolve(api, item, action)
    assert (api.values(INES), api.values(INES, valid_at="2021-01-01")) == ([now], [then])
    [held] = api.items("/v1/assertions")
    assert held["id"] == (resolved["resulting_belief_id"] or belief["id"])
    assert (held["agent_id"], held["pinned"], held["written_by"]["agent_id"]) == (None, True, None)
    assert held["provenance"] == (None if action == "keep" else "she said so")
    assert pending(api) == []

    position = api.position
    assert resolve(api, item, action) == resolved
    resolve(api, item, "replace" if action == "keep" else "keep", 409)
    assert api.position == position


def test_one_answer_settles_every_repeat_of_a_conflict(api):
    api.believe(INES, "location", "Ghent")
    first, _again, _other = (one(api, "location", v) for v in ("Tartu", "tartu", "Oslo"))
    resolve(api, first, "keep")
    assert pending(api) == ["Oslo"]


def test_a_late_resolution_deals_with_what_stands_by_then(api):
    api.believe(INES, "location", "Ghent", valid_from="2020-01-01")
    tartu, oslo, riga = (one(api, "location", value) for value in ("Tartu", "Oslo", "Riga"))
    api.believe(INES, "location", "Bern")
    resolve(api, tartu, "correct")
    assert (api.values(INES), api.values(INES, valid_at="2021-01-01")) == (["Bern"], ["Tartu"])
    assert "corrected already" in resolve(api, oslo, "correct", 409)["detail"]
    resolve(api, riga, "replace")
    assert api.values(INES) == ["Riga"]


def test_of_two_resolutions_at_once_only_one_counts(api):
    api.believe(INES, "location", "Ghent")
    path = f"/v1/intake/{one(api, 'location', 'Tartu')['id']}/resolve"
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda a: api.send("POST", path, {"action": a}), ["keep", "replace"])
    statuses = [reply.status_code for reply in replies]
    assert sorted(statuses) == [200, 409]
    assert api.values(INES) == ["Ghent" if statuses[0] == 200 else "Tartu"]


@pytest.mark.parametrize(
    ("on_conflict", "confidence", "status", "held"),
    [
        ("ask", 0.99, "conflict", "Ghent"),
        ("newest_wins", 0.1, "accepted", "Tartu"),
        ("more_confident_wins", 0.71, "accepted", "Tartu"),
        ("more_confident_wins", 0.7, "rejected", "Ghent"),
    ],
)
def test_a_policy_can_settle_a_conflict(api, on_conflict, confidence, status, held):
    govern(api, on_conflict=on_conflict)
    api.believe(INES, "location", "Ghent", confidence=0.7)
    assert one(api, "location", "Tartu", confidence=confidence)["status"] == status
    assert api.values(INES) == [held]


def test_a_policy_sets_a_least_confidence_and_the_allowed_predicates(api):
    govern(api, min_confidence=0.7, allowed_predicates=["hobby"])
    rumour = api.believe(INES, "note", "a rumour", confidence="low")
    items = submit(
        api,
        fact("hobby", "bees", confidence="moderate"),
        fact("hobby", "chess", confidence=0.69),
        fact("hobby", "darts", derived_from=[rumour["id"]]),
        fact("diagnosis", "quenzifar"),
    )["items"]
    reasons = ["new", "low_confidence", "low_confidence", "predicate_not_allowed"]
    assert [item["reason"] for item in items] == reasons
    assert api.values(INES, predicate="hobby") == ["bees"]
    assert "quenzifar" not in str(api.get("/v1/events"))

    api.call("DELETE", "/v1/agents/scout")
    assert one(api, "diagnosis", "well")["status"] == "accepted"


@pytest.mark.parametrize("predicate", ["hobby", "location"])
def test_a_retracted_value_asks_for_clarification_under_any_policy(api, predicate):
    govern(api, on_conflict="newest_wins")
    belief = api.believe(INES, predicate, "Ghent")
    api.post(f"/v1/assertions/{belief['id']}/retract")
    item = one(api, predicate, "ghent")
    assert (item["status"], item["reason"]) == ("conflict", "matches_retracted")
    assert (item["belief_id"], api.values(INES)) == (belief["id"], [])
    assert pending(api, status="clarification") == pending(api, status="conflict") == ["ghent"]

    resolve(api, item, "replace")
    assert one(api, predicate, "GHENT")["status"] == "reinforced"
    assert api.values(INES) == ["ghent"]


def test_an_agent_is_checked_against_its_own_and_the_shared_but_no_others(api):
    shared = api.believe(INES, "location", "Ghent")
    assert one(api, "location", "GHENT")["belief_id"] == shared["id"]
    api.scoped(agent="scout").believe(INES, "location", "Tartu")
    assert one(api, "location", "Ghent")["existing_value"] == "Tartu"
    assert one(api, "location", "Tartu", agent="scribe")["existing_value"] == "Ghent"
    assert one(api.scoped(user="odo"), "location", "Oslo")["status"] == "accepted"
    assert one(api, "location", "Oslo", project="move")["status"] == "accepted"


def test_a_shared_candidate_that_wins_holds_for_every_agent(api):
    api.believe(INES, "location", "Ghent")
    api.scoped(agent="scout").believe(INES, "location", "Tartu")
    item = submit(api, fact("location", "Oslo"), shared=True)["items"][0]
    assert (item["status"], item["agent_id"]) == ("conflict", "scout")
    resolve(api, item, "replace")
    assert [api.values(INES, agent_id=agent) for agent in ("scout", "scribe")] == [["Oslo"]] * 2


def test_a_backfill_is_no_conflict_and_hides_nothing_later(api):
    api.believe(INES, "location", "Ghent", valid_from="2024-01-01")
    assert one(api, "location", "Tartu", valid_from="2019-01-01")["status"] == "accepted"
    assert one(api, "location", "tartu", valid_from="2019-01-01")["status"] == "reinforced"
    overlapping = one(api, "location", "Oslo", valid_from="2010-01-01", valid_to="2020-01-01")
    assert (overlapping["status"], overlapping["detail"][:8]) == ("rejected", "valid_to")
    assert api.values(INES, agent_id="scout") == ["Ghent"]
    assert api.values(INES, agent_id="scout", valid_at="2020-01-01") == ["Tartu"]

    resolve(api, one(api, "location", "Riga", valid_from="2022-01-01"), "replace")
    assert api.values(INES, agent_id="scout", valid_at="2023-01-01") == ["Riga"]
    assert api.values(INES, agent_id="scout") == ["Ghent"]


def test_acknowledged_items_stop_waiting_and_stats_are_per_agent(api):
    api.believe(INES, "location", "Ghent")
    tartu, oslo, _riga = (one(api, "location", value) for value in ("Tartu", "Oslo", "Riga"))
    accepted = one(api, "hobby", "bees")
    one(api, "location", "Bern", agent="scribe")
    before = api.position

    api.post(f"/v1/intake/{tartu['id']}/acknowledge")
    assert pending(api) == ["Riga", "Oslo"]
    assert api.post("/v1/intake/acknowledge-all", {"agent_id": "scout"}) == {"acknowledged": 2}
    assert (pending(api), len(pending(api, as_of_position=before))) == ([], 3)
    resolve(api, oslo, "keep")
    resolve(api, accepted, "keep", 409)

    counts = {"total": 4, "accepted": 1, "reinforced": 0, "conflicts": 3, "rejected": 0}
    assert api.get("/v1/intake/stats", agent_id="scout") == counts | {"pending": 0, "resolved": 1}
    assert api.get("/v1/intake/stats", agent_id="scribe")["pending"] == 1
    assert pending(api, "/v1/intake", status="conflict", resolved="false") == ["Riga", "Tartu"]


@pytest.mark.parametrize(
    ("bad", "status", "field"),
    [
        ({"confidence": 2}, 422, "candidates[1].confidence"),
        ({"derived_from": ["nothing"]}, 422, "candidates[1].derived_from"),
        ({"agent_id": "scribe"}, 403, "candidates[1].agent_id"),
        ({"user_id": "odo"}, 403, "candidates[1].user_id"),
    ],
)
def test_a_bad_request_writes_none_of_its_candidates(api, bad, status, field):
    candidates = fact("hobby", "bees"), fact("hobby", "chess", **bad)
    assert submit(api, *candidates, user_id="ines", status=status)["detail"].startswith(field)
    assert api.position == 0


def test_an_agent_is_needed_and_context_has_a_limit(api):
    assert submit(api, fact("a", 1), agent=None, status=422)["detail"].startswith("agent_id")
    refusal = submit(api, *[fact("a", 1)] * 200, context="x" * 60_000, status=422)
    assert refusal["detail"].startswith("context")


def test_a_retried_submission_gets_the_first_answer(api):
    candidates = [fact("location", "Ghent"), fact("location", "Tartu", valid_from=None)]
    candidates += [fact("location", "Oslo", valid_to="2999-01-01")]
    body = {"correlation_id": "t", "agent_id": "scout", "candidates": candidates}
    first = api.post("/v1/intake", body, headers={"Idempotency-Key": "k"})
    position = api.position
    assert api.post("/v1/intake", body, headers={"Idempotency-Key": "k"}) == first
    assert api.position == position


def test_erasing_a_belief_takes_the_items_that_quote_it(api):
    belief_id = one(api, "location", "Quenzifar")["belief_id"]
    one(api, "location", "Tartu")
    one(api, "hobby", "bees")
    assert api.post("/v1/erasures", {"id": belief_id})["records"] == 3
    assert [item["value"] for item in api.items("/v1/intake")] == ["bees"]
    assert "Quenzifar" not in str(api.get("/v1/events"))


@pytest.mark.parametrize(
    ("subjects", "kept"),
    [
        (["project:hive", "person:ann"], [True, True]),
        (["project:hive", INES], [False, True]),
        ([INES, "user:odo", "project:hive"], [False, False, False]),
    ],
)
def test_a_context_is_not_kept_where_it_would_escape_its_user(api, subjects, kept):
    candidates = [fact("hobby", "bees", subject=subject) for subject in subjects]
    items = submit(api, *candidates, context="Quenzifar")["items"]
    assert [item["context"] == "Quenzifar" for item in items] == kept
    assert "Quenzifar" not in str(api.scoped("odo").items("/v1/intake"))
    api.post("/v1/erasures", {"user_id": "ines"})
    assert ("Quenzifar" in str(api.get("/v1/events"))) == (INES not in subjects)
