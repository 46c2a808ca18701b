"""A person's correction of a fact, a memory or a relationship."""

import pytest


@pytest.fixture
def ada(api):
    return api.scoped("ada")


def correct(ada, record, value, status=200, **fields):
    return ada.post("/v1/correct", {"id": record["id"], "value": value, **fields}, status)


def propose(ada, *cities):
    facts = [{"subject": "user:ada", "predicate": "location", "value": city} for city in cities]
    body = {"candidates": facts, "agent_id": "scout", "correlation_id": "c"}
    return [item["id"] for item in ada.post("/v1/intake", body)["items"]]


@pytest.mark.parametrize("changed", [False, True])
def test_it_keeps_the_confidence_closes_conflicts_and_names_other_copies(ada, changed):
    old = ada.believe("user:ada", "location", "Dover", confidence=0.97)
    copy = ada.believe("user:ada", "location", "Dover", agent_id="planner")
    held = propose(ada, "Denver", "Oslo")
    done = correct(ada, old, "Denver", changed=changed)
    new = ada.get(f"/v1/assertions/{done['id']}")
    assert (new["value"], new["confidence"], new["source"]) == ("Denver", 0.97, "human")
    assert ada.get(f"/v1/assertions/{old['id']}")["corrected"] is not changed
    assert done["resolved"] == held and [b["id"] for b in done["standing"]] == [copy["id"]]
    answers = [ada.get(f"/v1/intake/{item}")["resolution"] for item in held]
    assert answers == ["replace" if changed else "correct", "keep"]


def test_what_has_changed_was_true_for_some_time(ada):
    ends = {"from_subject": "user:ada", "relationship_type": "works_at", "to_subject": "org:mill"}
    for old in (ada.believe("user:ada", "location", "Dover"), ada.post("/v1/relationships", ends)):
        refusal = correct(ada, old, "x", 422, changed=True, valid_from=old["valid_from"])
        assert "after the old value began" in str(refusal) and old["id"] not in str(refusal)
        correct(ada, old, "x", changed=True, valid_from=old["valid_from"][:10])
    assert ada.values("user:ada") == ["x"]
    assert [edge["to_subject"] for edge in ada.items("/v1/relationships")] == ["x"]


def test_a_value_that_holds_is_not_made_again(ada):
    tea, coffee = (ada.believe("user:ada", "likes", drink) for drink in ("tea", "coffee"))
    assert correct(ada, tea, "Coffee")["id"] == correct(ada, coffee, "coffee")["id"] == coffee["id"]
    assert ada.values("user:ada") == ["coffee"]
    correct(ada, tea, "milk", 409)


def test_a_wrong_text_takes_its_echo_and_the_facts_that_only_it_stated(ada):
    said = [
        {"role": "user", "content": "Mia is allergic to peanuts and plays chess"},
        {"role": "assistant", "content": "No peanuts, then."},
    ]
    turn = ada.post("/v1/messages", {"messages": said, "thread": "t"})["items"][0]
    for predicate, value in ("allergy", "peanuts"), ("plays", "chess"):
        ada.believe("person:mia", predicate, value, derived_from=[turn["id"]])
    new = correct(ada, turn, "Mia is allergic to walnuts and plays chess")["id"]
    text = ada.get("/v1/context", query="Mia peanuts")["text"]
    assert "walnuts" in text and "peanuts" not in text
    [fact] = ada.items("/v1/assertions")
    assert (fact["value"], fact["derived_from"], fact["doubted"]) == ("chess", [new], False)


def test_a_note_keeps_its_attributes_and_a_bad_value_writes_nothing(api, ada):
    given = {"pinned": True, "tags": ["home"], "importance": 0.9, "project": "hive"}
    note = ada.post("/v1/memories", {"content": "The frames are pine", **given})
    edge = {"from_subject": "user:ada", "relationship_type": "knows", "to_subject": "person:odo"}
    known = ada.post("/v1/relationships", edge)
    before = api.position
    for record, value in (note, 7), (note, " "), (note, None), (known, "x" * 5000):
        assert correct(ada, record, value, 422)["detail"].startswith("value: ")
    assert api.position == before
    correct(ada, note, "The frames are cedar")
    [new] = ada.items("/v1/memories")
    assert new["content"] == "The frames are cedar" and given.items() <= new.items()


def test_a_relationship_keeps_its_confidence_and_is_not_made_twice(ada):
    edge = {"from_subject": "user:ada", "relationship_type": "knows", "confidence": 0.9}
    odo, kai = (
        ada.post("/v1/relationships", edge | {"to_subject": name}) for name in ("p:odo", "p:kai")
    )
    assert correct(ada, odo, "p:kai")["id"] == kai["id"]
    correct(ada, kai, "p:lu", changed=True)
    [new] = ada.items("/v1/relationships")
    assert (new["to_subject"], new["confidence"]) == ("p:lu", 0.9)
