"""The user's own days, contested beliefs, and the outdated parts of turns."""

import pytest

from tests.support.extractor import document_of, fact
from tests.support.memories import recall

MAYA = "user:maya"


@pytest.fixture
def maya(chat):
    return chat.api.scoped("maya")


def say(chat, text, at=None, role="user", **fields):
    message = {"role": role, "content": text, "occurred_at": at}
    return chat.add(message, extract=False, **fields)["items"][0]


def dates(api, query, **fields):
    return {hit["content"]: hit["date"] for hit in recall(api, query, kinds=["memory"], **fields)}


def outdated(api, query, **fields):
    hits = recall(api, query, limit=30, **fields)
    return {hit["content"]: hit["outdated_parts"] for hit in hits if hit["outdated"]}


def correct(api, belief, value, correction=True):
    body = {"value": value, "correction": correction}
    return api.post(f"/v1/assertions/{belief['id']}/supersede", body)


def submit(api, predicate, value):
    candidate = {"subject": MAYA, "predicate": predicate, "value": value}
    body = {"correlation_id": "c", "candidates": [candidate], "default_agent": True}
    return api.post("/v1/intake", body)["items"][0]


def is_contested(api, belief, **query):
    return api.get(f"/v1/assertions/{belief['id']}", **query)["contested"]


def test_a_turn_keeps_its_offset_even_through_an_edit(chat):
    message = {"role": "user", "id": "m1", "content": "Hi"}
    chat.add(message | {"occurred_at": "2026-01-01T19:30:00-08:00"}, extract=False)
    [turn] = chat.add(message | {"content": "Hello"}, extract=False)["items"]
    assert turn["occurred_at"] == "2026-01-02T03:30:00.000000Z"
    assert turn["utc_offset_minutes"] == -480
    assert say(chat, "Later", "2026-01-03T00:10:00Z")["utc_offset_minutes"] is None


def test_days_go_by_the_timezone_or_the_turns_offset_or_the_latest(chat, maya):
    say(chat, "tea in Tokyo", "2026-03-05T01:00:00+09:00")
    say(chat, "tea in Lima", "2026-03-01T22:00:00-05:00")
    say(chat, "tea somewhere", "2026-03-06T20:00:00Z")
    say(chat, "tea on a date", "2026-03-08")
    say(chat, "tea for another", "2026-04-01T01:00:00-11:00", user_id="odo")
    days = {"tea in Tokyo": "05", "tea in Lima": "01", "tea somewhere": "07", "tea on a date": "08"}
    expected, before = {text: f"2026-03-{day}" for text, day in days.items()}, maya.position
    maya.believe(MAYA, "timezone", "../../etc/passwd")
    assert dates(maya, "tea") == expected
    for zone in ("america/los_angeles", "UTC-8"):
        maya.believe(MAYA, "timezone", zone)
        shifted = {"tea in Tokyo": "2026-03-04", "tea somewhere": "2026-03-06"}
        assert dates(maya, "tea") == expected | shifted
    assert dates(maya, "tea", as_of_position=before) == expected


@pytest.mark.parametrize(
    ("zone", "clock", "now"),
    [
        (None, "08:00:00+11:00", "2040-01-13T15:00:00+11:00"),
        (None, "19:00:00-08:00", "2040-01-13T09:00:00-08:00"),
        ("Pacific/Honolulu", "20:00:00Z", "2040-01-13T21:00:00-10:00"),
    ],
)
def test_yesterday_is_the_users(chat, maya, zone, clock, now):
    chat.api.site.clock.set(now)
    if zone:
        maya.believe(MAYA, "timezone", zone)
    for day, food in (11, "pasta"), (12, "sushi"), (13, "toast"):
        say(chat, f"I ate {food}", f"2040-01-{day}T{clock}", thread=food)
    for reader in maya, chat.api:
        assert recall(reader, "What did I eat yesterday?")[0]["content"] == "I ate sushi"


@pytest.mark.parametrize("at", ["2040-01-13T19:30:00-08:00", "2040-01-13T08:00:00+11:00"])
def test_the_extractor_is_told_the_users_day_and_a_fact_from_today_holds(chat, at):
    chat.api.site.clock.set(at)
    text = "I started at the bakery today"
    chat.say(text, fact(text, "bakery", "employer", valid_from="2040-01-13"), at=at)
    assert document_of(chat.model.calls[-1])["new_turns"][0]["date"] == "2040-01-13"
    assert chat.values() == ["bakery"]


def test_a_held_change_contests_a_belief_until_it_is_resolved(chat, maya):
    dose, other = (maya.believe(MAYA, "dose", value) for value in ("10 mg", "one aspirin"))
    before, text = maya.position, "The doctor doubled it"
    [held] = chat.say(text, fact(text, "20 mg", "dose", "change", replaces="10 mg"))
    assert held["status"] == "conflict"
    assert is_contested(maya, dose) and not is_contested(maya, other)
    assert recall(maya, "10 mg dose")[0]["belief"]["contested"]
    assert maya.believe(MAYA, "dose", "10 mg")["contested"]
    assert not is_contested(maya, dose, as_of_position=before)
    while_held = maya.position
    chat.resolve(held, "keep")
    assert not is_contested(maya, dose) and is_contested(maya, dose, as_of_position=while_held)


def test_a_value_that_is_written_after_a_conflict_is_not_contested_by_it(maya):
    old = maya.believe(MAYA, "location", "Boston")
    assert submit(maya, "location", "Denver")["status"] == "conflict"
    assert is_contested(maya, old)
    new = maya.believe(MAYA, "location", "Oslo")
    assert not (is_contested(maya, old) or is_contested(maya, new))


def test_only_another_value_that_the_reader_sees_contests_a_belief(chat, maya):
    scout, clerk = (chat.api.scoped("maya", agent) for agent in ("scout", "clerk"))
    boston, before = scout.believe(MAYA, "location", "Boston"), maya.position
    clerk.believe(MAYA, "location", "boston ")
    assert not is_contested(maya, boston)
    denver = clerk.believe(MAYA, "location", "Denver")
    assert is_contested(maya, boston) and is_contested(maya, denver)
    assert not (denver["contested"] or is_contested(scout, boston))
    assert not is_contested(maya, boston, as_of_position=before)
    assert maya.believe(MAYA, "location", "Oslo")["contested"]
    for agent, value in (scout, "chess"), (clerk, "golf"):
        assert not is_contested(maya, agent.believe(MAYA, "hobby", value))


def test_tenant_knowledge_contests_a_users_value_and_another_user_does_not(chat, maya):
    odo = chat.api.scoped("odo")
    own = maya.believe("org:acme", "location", "Boston")
    odo.believe("org:acme", "location", "Denver")
    assert not is_contested(chat.api, own)
    common = chat.api.believe("org:acme", "location", "Denver", visibility="public")
    assert is_contested(maya, own) and is_contested(maya, common)
    assert not is_contested(odo, common)


@pytest.mark.parametrize(
    ("text", "quote", "parts"),
    [
        ("I live in Austin and I can't eat nuts.", None, ["I live in Austin"]),
        ("I can't eat nuts. I live in Austin.", None, ["I live in Austin."]),
        ("Hi! I'm in Austin, so warm. Austin has bats", "I'm in Austin", ["I'm in Austin"]),
        ("我不能吃坚果。我住在Austin。", None, ["我住在Austin。"]),
        ("I live in Austin.", None, []),
    ],
)
def test_only_the_part_that_states_an_ended_belief_is_outdated(chat, maya, text, quote, parts):
    chat.say(text, fact(quote or text, "Austin"))
    chat.tell("Denver", act="change", replaces="Austin")
    assert outdated(maya, "Austin") == {text: parts}


def test_without_the_values_words_what_still_holds_is_left_unmarked(chat, maya):
    turn = say(chat, "I live by the river, and nuts make me ill")
    for predicate, value in ("location", "Ghent"), ("allergy", "nuts"), ("location", "Riga"):
        maya.believe(MAYA, predicate, value, derived_from=[turn["id"]] * (value != "Riga"))
    assert outdated(maya, "river") == {turn["content"]: ["I live by the river"]}


@pytest.mark.parametrize("correction", [True, False])
def test_a_correction_marks_earlier_turns_with_the_old_value_without_a_link(chat, maya, correction):
    for text in (
        "I live in Austin, and I keep bees",
        "My sister lives in Austin",
        "Is Austin warm?",
        "Austin or Boston, who knows",
        "I have 2 cats",
        "I have 2 bikes",
    ):
        say(chat, text)
    say(chat, "So you are in Austin", role="assistant")
    say(chat, "I live in Austin", user_id="odo")
    place, cats = maya.believe(MAYA, "location", "Austin"), maya.believe(MAYA, "cats", 2)
    before = maya.position
    correct(maya, cats, 3, correction)
    new = correct(maya, place, "Boston", correction)
    say(chat, "I miss Austin")
    assert outdated(chat.api, "Austin have", all_users=True) == {
        "I live in Austin, and I keep bees": ["I live in Austin"],
        "So you are in Austin": [],
        "I have 2 cats": [],
    }
    assert recall(maya, "bees")[0]["id"] == new["id"]
    assert outdated(maya, "Austin", as_of_position=before) == {}
    maya.post(f"/v1/assertions/{new['id']}/retract", {"restore_previous": True})
    assert outdated(maya, "Austin have") == {"I have 2 cats": []}


def test_recall_marks_an_echo_without_the_turn_that_it_echoes(chat, maya):
    chat.say("I live in Boston", fact("I live in Boston", "Boston"))
    say(chat, "Snow is due in Boston", role="assistant", thread="t2")
    chat.tell("Denver", act="change", replaces="Boston")
    assert outdated(maya, "snow") == {"Snow is due in Boston": []}


@pytest.mark.parametrize(
    ("format", "mark"),
    [("xml", 'outdated="I live in Austin"'), ("markdown", "(outdated I live in Austin)")],
)
def test_context_shows_the_users_days_and_each_mark(chat, maya, format, mark):
    chat.api.site.clock.set("2040-01-13T20:00:00-08:00")
    say(chat, "I live in Austin, and I can't eat nuts", "2040-01-10T19:00:00-08:00")
    correct(maya, maya.believe(MAYA, "location", "Austin"), "Boston")
    submit(maya, "location", "Denver")
    for query in {}, {"query": "nuts"}:
        text = maya.get("/v1/context", format=format, **query)["text"]
        [belief] = [line for line in text.splitlines() if "Boston" in line]
        assert "contested" in belief and "2040-01-13" in belief
        assert mark in text and "2040-01-10" in text
        assert "2040-01-11" not in text and "2040-01-14" not in text
