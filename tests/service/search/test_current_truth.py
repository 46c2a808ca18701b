"""Outdated turns, the past, and filters, by keyword alone."""

from xml.etree import ElementTree

import pytest

from tests.support.memories import again, found, link, recall, remember, remember_all

INES = "user:ines"


@pytest.fixture
def ines(api):
    return api.scoped("ines")


def said(api, text, predicate, value, **fields):
    turn = remember(api, text, thread="chat")
    return turn, api.believe(INES, predicate, value, derived_from=[turn["id"]], **fields)


def change(api, belief, value):
    return api.post(f"/v1/assertions/{belief['id']}/supersede", {"value": value})


def marks(api, query, **fields):
    return [(hit["id"], hit["outdated"], hit["current"]) for hit in recall(api, query, **fields)]


@pytest.mark.parametrize("predicate", ["location", "home"])
def test_what_holds_comes_above_an_outdated_turn_within_the_limit(ines, predicate):
    turn, old = said(ines, "I live by the river", predicate, "Ghent")
    assert marks(ines, "live") == [(turn["id"], False, [])]
    before = ines.position
    ines.believe(INES, "home", "a cabin")
    new = change(ines, change(ines, old, "Riga"), "Tartu")
    expected = [(new["id"], False, []), (turn["id"], True, [new["id"]])]
    assert marks(ines, "live") == marks(ines, "live", thread="chat") == expected
    assert marks(ines, "live", limit=1) == expected[:1]
    assert marks(ines, "live", kinds=["memory"]) == expected[1:]
    assert marks(ines, "live", as_of_position=before) == [(turn["id"], False, [])]
    first, second = recall(ines, "live by the river, Tartu", explain=True)
    assert first["id"] == new["id"] and first["final_score"] >= second["final_score"]


def test_a_turn_is_outdated_from_when_its_belief_ends(ines, clock):
    clock.set("2040-01-01")
    turn, _ = said(ines, "I rent a desk", "workplace", "hub", valid_to="2040-01-31")
    assert marks(ines, "rent") == [(turn["id"], False, [])]
    clock.set("2040-02-01")
    assert marks(ines, "rent") == [(turn["id"], True, [])]


def test_a_backfilled_turn_is_outdated_by_the_later_belief(ines):
    new = ines.believe(INES, "location", "Tartu", valid_from="2024-01-01")
    turn, _ = said(ines, "I live by the river", "location", "Ghent", valid_from="2020-01-01")
    assert marks(ines, "live")[1] == (turn["id"], True, [new["id"]])


@pytest.mark.parametrize("predicate", ["location", "home"])
def test_a_restored_belief_makes_its_turn_true_again(ines, predicate):
    turn, old = said(ines, "I live by the river", predicate, "Ghent")
    wrong = change(ines, old, "Tartu")
    ines.post(f"/v1/assertions/{wrong['id']}/retract", {"restore_previous": True})
    assert marks(ines, "live") == [(turn["id"], False, [])]


def test_another_users_belief_outdates_no_public_memory(api, ines):
    notice = remember(api, "The canteen opens at eight", visibility="public")
    new = change(ines, ines.believe(INES, "lunch", 8, derived_from=[notice["id"]]), 9)
    assert marks(ines, "canteen")[1] == (notice["id"], True, [new["id"]])
    assert marks(api.scoped("odo"), "canteen") == [(notice["id"], False, [])]


@pytest.mark.parametrize("query", [{}, {"query": "live"}])
def test_context_marks_an_outdated_turn_and_a_summary_of_it(ines, clock, query):
    clock.set("2040-01-01")
    faint = {"memory_type": "episodic", "importance": 0, "stability": 0}
    turns = remember_all(ines, [f"I live in Ghent, house {n}" for n in range(5)], **faint)
    ines.believe(INES, "location", "Ghent", derived_from=[turns[0]["id"]])
    clock.set("2043-01-01")
    assert ines.post("/v1/consolidate", {})["compressed"]
    said(ines, "I still live in Ghent", "location", "Ghent")
    before = ines.position
    ines.believe(INES, "location", "Tartu")
    text = ines.get("/v1/context", **query)["text"]
    assert ["outdated" in line for line in text.splitlines() if "Ghent" in line] == [True, True]
    assert text.index("Tartu") < text.index("Ghent")
    past = ines.get("/v1/context", as_of_position=before, **query)
    assert past["position"] == before
    assert "Ghent" in past["text"] and not {"Tartu", "outdated"} & {*past["text"].split('"')}


@pytest.mark.parametrize("filler", ["The team went over the budget. ", "Бюджет <обсудили> снова. "])
@pytest.mark.parametrize("max_tokens", [120, 300, 2000])
def test_context_shows_the_relevant_part_of_a_long_turn(ines, filler, max_tokens):
    turn = remember(ines, filler * 300 + "Odo cannot eat peanuts. " + filler * 100)
    context = ines.get("/v1/context", query="peanuts", max_tokens=max_tokens)
    shown = ElementTree.fromstring(context["text"]).findtext("relevant").split("note: ")[1].strip()
    assert "Odo cannot eat peanuts." in shown and shown[0] == shown[-1] == "…"
    assert context["ids"] == [turn["id"]] and context["tokens"] <= max_tokens


def test_the_past_answers_as_it_did_then_and_strengthens_nothing(ines, clock):
    clock.set("2040-01-01")
    tea, pot, cup, saucer = remember_all(ines, ["green tea", "a pot for tea", "cup", "saucer"])
    link(ines, tea, cup)
    recall(ines, "tea")
    clock.set("2040-01-02")
    then, position = recall(ines, "green tea", reinforce=False), ines.position
    assert len(then) == 3
    clock.set("2040-03-01")
    remember_all(ines, [f"green door {number}" for number in range(20)])
    link(ines, tea, saucer)
    ines.post(f"/v1/memories/{pot['id']}/retract", {})
    recall(ines, "green tea")
    head, strength = ines.position, again(ines, tea)
    for _ in range(2):
        assert recall(ines, "green tea", as_of="2040-01-02") == then
        assert len(recall(ines, "door", as_of_position=head)) == 10
        assert recall(ines, "door", as_of_position=position) == []
        assert recall(ines, "tea", as_of_position=0) == []
    assert (ines.position, again(ines, tea)) == (head, strength)


def test_the_past_never_shows_what_was_erased(api, ines):
    secret, _ = remember_all(ines, ["the safe's code is 4711", "the safe is grey"])
    position = api.position
    remember(ines, "later")
    assert len(found(ines, "safe", as_of_position=position)) == 2
    api.post("/v1/erasures", {"id": secret["id"]})
    assert found(ines, "safe", as_of_position=position) == ["the safe is grey"]
    assert "4711" not in ines.get("/v1/context", query="safe", as_of_position=position)["text"]


@pytest.mark.parametrize(
    "fields",
    [
        {"as_of": "2020-01-01", "as_of_position": 0},
        {"as_of_position": 99},
        {"from": "2021-01-01", "to": "2020-01-01"},
    ],
)
def test_an_impossible_time_is_refused(ines, fields):
    ines.post("/v1/recall", {"query": "tea", **fields}, 422)


def test_filters_apply_before_the_limit(ines):
    near = {"thread": "other", "tags": ["a"], "metadata": {"n": "1", "on": 1}}
    remember_all(ines, ["tea"] * 200, occurred_at="2020-02-01", **near)
    labels = {"tags": ["a", "b"], "metadata": {"n": 1, "on": True, "at": {"x": 1, "y": None}}}
    text = "a long remark in which tea is only mentioned"
    remember(ines, text, thread="mine", occurred_at="2020-01-01", **labels)
    for fields in (
        {"thread": "mine"},
        {"tags": ["b", "a"]},
        {"metadata": {"n": 1.0}},
        {"metadata": {"on": True, "at": {"y": None, "x": 1}}},
        {"from": "2020-01-01", "to": "2020-02-01"},
    ):
        assert found(ines, "tea", limit=1, **fields) == found(ines, "tea", **fields) == [text]
    assert found(ines, "tea", thread="mine", metadata={"n": 2}) == []
    ines.believe(INES, "drink", "tea", valid_from="2019-06-01", **labels)
    assert found(ines, "tea", to="2020-01-01", **labels) == ["user:ines drink: tea"]


def test_relationships_are_found_by_default_while_they_hold(api, ines):
    edge = {"from_subject": INES, "relationship_type": "reports_to", "to_subject": "person:odo"}
    edge = ines.post("/v1/relationships", edge)
    position, query = ines.position, "Who do I report to?"
    assert recall(ines, query, kinds=["belief", "memory"]) == recall(api.scoped("odo"), query) == []
    [hit] = recall(ines, query)
    assert (hit["kind"], hit["relationship"]) == ("relationship", edge)
    ines.post(f"/v1/relationships/{edge['id']}/end", {})
    assert recall(ines, query, kinds=["relationship"]) == []
    assert recall(ines, query, kinds=["relationship"], as_of_position=position) == [hit]
