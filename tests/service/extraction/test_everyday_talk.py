"""Changes that are named loosely, plans, and requests to forget."""

import pytest

from ledger.service.beliefs import predicates
from tests.service.beliefs.test_long_slots import run
from tests.support.extractor import document_of, fact, proposing

FEB, MAR, APR = (f"2090-{month}-01" for month in ("02", "03", "04"))


def change(chat, text, value, predicate="location", act="change", **more):
    [item] = chat.say(text, fact(text, value, predicate, act, **more))
    return item


def facts(chat):
    found = chat.api.items("/v1/assertions", subject="user:maya")
    return sorted((belief["predicate"], belief["value"]) for belief in found)


def context(chat, **query):
    return chat.api.get("/v1/context", user_id="maya", **query)["text"]


def test_a_value_draws_only_on_a_belief_that_it_really_replaces(chat):
    held = change(chat, "Bumped to 3.13", "Ruby 3.13", "stack", replaces="Ruby 3.11")
    assert held["reason"] == "unsupported"
    chat.tell("milk, eggs, batteries", "shopping")
    old = {"replaces": "milk, eggs, batteries"}
    assert change(chat, "Hello", "eggs", "shopping", **old)["reason"] == "unsupported"
    change(chat, "Got the milk", "eggs, batteries", "shopping", **old)
    assert chat.values() == ["eggs, batteries"]


@pytest.mark.parametrize(
    ("old", "new", "replaces", "left"),
    [
        (("plan", "Pro"), ("plan", "Basic"), "Pro plan", ("plan", "Basic")),
        (("db", "PostgreSQL"), ("db", "MySQL"), "Postgres", ("db", "MySQL")),
        (("platform", "Heroku"), ("hosting", "Fly"), "Heroku", ("platform", "Fly")),
        (("likes", "jazz"), ("dislikes", "jazz"), "jazz", ("dislikes", "jazz")),
        (("home_location", "Rome"), ("location", "Oslo"), "Rome", ("location", "Oslo")),
    ],
)
def test_a_change_finds_the_one_belief_that_it_can_mean(chat, old, new, replaces, left):
    chat.tell(old[1], old[0])
    assert chat.tell(new[1], new[0], "change", replaces=replaces)["status"] == "accepted"
    assert facts(chat) == [left]


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        (("born_in", "Boston"), ("location", "Denver"), "Boston"),
        (("city", "New York"), ("city", "Denver"), "NYC"),
        (("plan", "Pro"), ("plan", "Basic"), None),
    ],
)
def test_a_change_that_may_mean_a_belief_waits_for_a_person(chat, old, new, replaces):
    before = chat.tell(old[1], old[0])
    held = chat.tell(new[1], new[0], "change", replaces=replaces)
    assert (held["reason"], facts(chat)) == ("unmatched", [old])
    assert chat.belief(before)["contested"]
    chat.resolve(held, "replace")
    assert facts(chat) == [new]


def test_a_change_that_fits_two_beliefs_is_held(chat):
    chat.tell("green tea", "likes"), chat.tell("black tea", "likes")
    assert chat.tell("mate", "likes", "change", replaces="tea")["reason"] == "unmatched"


@pytest.mark.parametrize("predicate", ["location", "home"])
@pytest.mark.parametrize(
    ("text", "value", "more", "homes"),
    [
        ("The move is off", "Seattle", {"act": "end"}, "Boston Boston"),
        ("The move is off", "Boston", {"replaces": "Seattle"}, "Boston Boston"),
        ("We stay in Boston", "Boston", {"act": "correct", "replaces": "Seattle"}, "Boston Boston"),
        ("We stay in Boston", "Boston", {}, "Boston Boston"),
        ("It will be Tacoma", "Tacoma", {"replaces": "Seattle"}, "Tacoma Tacoma"),
        ("Tacoma instead", "Tacoma", {"replaces": "Seattle", "valid_from": MAR}, "Boston Tacoma"),
        ("And then Tacoma", "Tacoma", {"replaces": "Seattle", "valid_from": MAR}, "Seattle Tacoma"),
        ("It is put off", "Seattle", {"replaces": "Seattle", "valid_from": MAR}, "Boston Seattle"),
    ],
)
def test_a_plan_that_is_dropped_or_moved_leaves_one_home(chat, predicate, text, value, more, homes):
    chat.tell("Boston", predicate)
    chat.tell("Seattle", predicate, "change", replaces="Boston", valid_from=FEB)
    assert change(chat, text, value, predicate, **more)["status"] != "conflict"
    shown = document_of(chat.model.calls[-1])["future_beliefs"]
    assert shown == [["user", predicate, "Seattle", FEB]] and chat.values() == ["Boston"]
    later = [chat.values(valid_at=day) for day in ("2090-02-15", APR)]
    assert later == [[home] for home in homes.split()]


def test_a_plan_that_was_called_off_can_be_made_again_and_all_of_it_undone(chat):
    chat.api.believe("user:maya", "location", "Boston")
    for _ in range(2):
        assert chat.tell("Seattle", act="change", valid_from=FEB)["status"] == "accepted"
        chat.tell("Seattle", act="end")
    [score] = chat.api.get("/v1/extractors")["items"]
    assert (score["changed"], score["wrong"]) == (2, 0)
    chat.api.cli("extract", "--undo", "small@2")
    assert chat.values(valid_at=APR) == ["Boston"]


def test_an_appointment_holds_through_its_day_and_can_move_or_be_cancelled(chat):
    text = "The dentist is on the first"
    change(chat, text, f"dentist on {FEB}", "appointment", "add", valid_from=FEB, valid_to=FEB)
    assert f'until="{FEB}"' in context(chat) and chat.values(valid_at="2090-02-02") == []
    moved = {"replaces": f"dentist on {FEB}", "valid_to": MAR}
    change(chat, "They pushed it back a month", f"dentist on {MAR}", "appointment", **moved)
    assert chat.values() == chat.values(valid_at=f"{MAR}T20:00:00Z") == [f"dentist on {MAR}"]
    change(chat, "I cancelled", "dentist", "appointment", "end", valid_to=MAR)
    assert chat.values() == []


def test_the_same_value_can_get_another_end(chat):
    chat.tell("dentist", "task", valid_to=FEB), chat.tell("dentist", "task", valid_to=MAR)
    assert chat.values() == chat.values(valid_at=MAR) == ["dentist"]


def test_what_was_over_when_it_was_said_displaces_nothing(chat):
    chat.tell("Denver")
    chat.tell("Boston", act="change", valid_from="2015", valid_to="2018")
    assert (chat.values(), chat.values(valid_at="2016-01-01")) == (["Denver"], ["Boston"])
    assert chat.tell("Salem", valid_to="2018")["reason"] == "invalid"


def test_the_model_sees_declared_predicates_and_the_users_earlier_ones(chat):
    run(chat.api, predicates.declare, "tier", cardinality="one")
    chat.tell("chess", "plays"), chat.tell("chess", "plays", "end"), chat.say("Hello")
    shown = document_of(chat.model.calls[-1])["predicates"]
    assert "tier" in shown["one_value"] and shown["many_values"] == ["plays"]


SALARY = "I have a dog, and my salary is 145k"


@pytest.mark.parametrize("asking", ["Please forget my salary", "Forget that I earn 145k"])
@pytest.mark.parametrize("at_once", [False, True])
def test_a_request_to_forget_takes_the_fact_and_its_words(chat, asking, at_once):
    dog, request = fact("a dog", "dog", "pet"), fact(asking, "145k", "salary", "forget")
    if not at_once:
        chat.say(SALARY, dog, fact("salary is 145k", "145k", "salary"))
    chat.model.answer = lambda _call: proposing(*([dog] if at_once else []), request)
    added = chat.add(*([SALARY] if at_once else []), asking)
    assert added["facts"][-1]["status"] == "accepted" and chat.values() == ["dog"]
    assert "145k" not in context(chat, query="salary 145k dog")


@pytest.mark.parametrize("guard", [{"pinned": True}, {"source": "human"}])
def test_a_protected_belief_is_forgotten_only_by_a_person(chat, guard):
    chat.api.believe("user:maya", "salary", "145k", **guard)
    held = change(chat, "Forget my salary", "145k", "salary", "forget")
    assert (held["reason"], chat.values()) == ("protected", ["145k"])
    assert chat.resolve(held, "replace")["resolution"] == "replace"
    assert "145k" not in context(chat, query="salary")


def test_what_a_sentence_negates_stays_out_of_the_context(chat):
    [held] = chat.say("I'm not diabetic", fact("diabetic", "diabetic", "condition"))
    assert held["reason"] == "not_stated" and "condition" not in context(chat)


@pytest.mark.parametrize("max_tokens", [150, 200, 300, 500])
def test_a_querys_context_has_the_sentence_of_each_extracted_belief(chat, max_tokens):
    filler = "The weather has been grey for weeks on end. " * 20
    said = {"Austin": "My sister Priya lives in Austin.", "chef": "I used to be a chef."}
    wrong = fact("lives in Austin", "Austin"), fact("a chef", "chef", "role")
    [home, _] = chat.say(filler + filler.join(f"{text} " for text in said.values()), *wrong)
    chat.model.answer = lambda _call: proposing()
    chat.add(*(f"Train number {number} was late again." for number in range(30)), thread="t2")
    asked, plain = (
        chat.api.get("/v1/context", user_id="maya", max_tokens=max_tokens, **query)
        for query in ({"query": "Which train was late?"}, {})
    )
    shown = [value for value in said if f">{value}</belief>" in asked["text"]]
    assert shown and all(said[value] in asked["text"] for value in shown)
    assert home["derived_from"][0] in asked["ids"] and asked["standing"] == plain["standing"]
    assert len(asked["text"].encode()) <= 3 * max_tokens
