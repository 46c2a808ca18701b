"""What a forget takes out of every later prompt, and what it leaves."""

import json

import pytest

from ledger.client.session_items import assertions_of


@pytest.fixture
def ada(api):
    return api.scoped("ada")


def say(ada, *texts, thread="t", **reply):
    """Turns of the user and the assistant by turns. Gives their ids."""
    messages = [
        {"role": "assistant", "content": text, **reply}
        if place % 2
        else {"role": "user", "content": text}
        for place, text in enumerate(texts)
    ]
    added = ada.post("/v1/messages", {"messages": messages, "thread": thread})
    return [turn["id"] for turn in added["items"]]


def believe(ada, predicate, value, *sources, **fields):
    return ada.believe("user:ada", predicate, value, derived_from=sources, **fields)["id"]


def forget(ada, record_id, status=200, **fields):
    return ada.post("/v1/forget", {"id": record_id, **fields}, status)


def standing(ada):
    return [memory["id"] for memory in ada.items("/v1/memories")][::-1]


def shown(ada, query):
    hits = ada.post("/v1/recall", {"query": query})["items"]
    return ada.get("/v1/context", query=query)["text"] + json.dumps(hits)


@pytest.mark.parametrize("named", ["fact", "turn"])
def test_the_turn_its_reply_and_later_repeats_go_and_other_replies_stay(ada, named):
    turn, echo = say(ada, "I have epilepsy", "Noted, that must be hard.")
    fact = believe(ada, "diagnosis", "epilepsy", turn)
    trip = say(ada, "Plan a trip", "With epilepsy, take a train.", "And food?", "Try soup.")
    saw = say(ada, "A film?", "None that triggers epilepsy.", thread="u", evidence=[fact])
    second_hand = say(ada, "A game?", "Mind your epilepsy.", thread="v", evidence=[saw[1]])
    silent = say(ada, "A book?", "Try Emma.", thread="w", evidence=[fact])
    untold = say(ada, "A sport?", "Swim, despite epilepsy.", thread="x")

    gone = forget(ada, {"fact": fact, "turn": turn}[named])
    assert gone["memories"] == [turn, echo, trip[1], saw[1], second_hand[1], untold[1]]
    assert gone["facts"] == [fact] and "epilepsy" not in shown(ada, "epilepsy")
    assert standing(ada) == [trip[0], *trip[2:], saw[0], second_hand[0], *silent, untold[0]]
    assert not any(forget(ada, fact).values())


def test_a_reply_that_had_the_word_from_elsewhere_stays(api, ada):
    fact = believe(ada, "diagnosis", "epilepsy")
    asked = say(ada, "What is epilepsy?", "Epilepsy is a disorder.")
    unseen = say(ada, "Name a disorder", "Epilepsy.", thread="u", evidence=asked[:1])
    bens = say(api.scoped("ben"), "Name a disorder", "Epilepsy.")
    assert forget(ada, fact)["memories"] == []
    assert standing(ada) == asked + unseen and standing(api.scoped("ben")) == bens


def test_memories_with_only_a_thread_and_a_speaker_go_by_their_order(ada):
    said = [("user", "I have gout"), ("assistant", "Sorry."), ("user", "Dinner?")]
    said += [("assistant", "Fish."), ("assistant", "No wine, for the gout.")]
    items = [{"speaker": speaker, "content": text, "thread": "t"} for speaker, text in said]
    ids = [memory["id"] for memory in ada.post("/v1/memories/batch", {"items": items})["items"]]
    forget(ada, believe(ada, "diagnosis", "gout", ids[0]))
    assert standing(ada) == ids[2:4]


def test_another_fact_of_the_turn_stays_undoubted_unless_it_has_the_words(ada):
    [turn] = say(ada, "I have epilepsy, take pills for it, and own a dog")
    fact = believe(ada, "diagnosis", "epilepsy", turn)
    believe(ada, "takes", "pills for epilepsy", turn)
    believe(ada, "walks", "daily", believe(ada, "pet", "dog", turn))
    forget(ada, fact)
    left = ada.items("/v1/assertions")
    assert [(b["value"], b["doubted"]) for b in left] == [("daily", False), ("dog", False)]


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.parametrize("named", ["old", "new"])
def test_a_fact_goes_with_its_earlier_values_and_leaves_its_later_ones(ada, named, changed):
    turn, _echo = say(ada, "I live in Austin", "Austin is warm.")
    old = believe(ada, "location", "Austin", turn)
    new = ada.post("/v1/correct", {"id": old, "value": "Denver", "changed": changed})["id"]
    forget(ada, {"old": old, "new": new}[named])
    assert "Austin" not in shown(ada, "Austin")
    assert ada.values("user:ada") == (["Denver"] if named == "old" else [])


@pytest.mark.parametrize("way", ["restored", "said again"])
def test_an_earlier_value_that_holds_again_keeps_its_turn(ada, way):
    first, second = say(ada, "I live in Austin") + say(ada, "I am in Denver")
    believe(ada, "location", "Austin", first)
    denver = believe(ada, "location", "Denver", second)
    if way == "restored":
        ada.post(f"/v1/assertions/{denver}/retract", {"with_turns": True, "restore_previous": True})
    else:
        believe(ada, "location", "Austin")
        forget(ada, denver)
    assert standing(ada) == [first] and ada.values("user:ada") == ["Austin"]


def test_a_model_removes_nothing_that_is_pinned_or_from_a_person(api, ada):
    note = ada.post("/v1/memories", {"content": "I keep bees", "pinned": True})["id"]
    fact, human = believe(ada, "hobby", "bees", note), believe(ada, "pet", "cat", source="human")
    before = api.position
    for protected in (note, human):
        assert "only a person" in str(forget(ada, protected, 403, by_model=True))
    assert api.position == before
    gone = forget(ada, fact, by_model=True)
    assert (gone["facts"], gone["kept"], standing(ada)) == ([fact], [note], [note])
    assert forget(ada, fact)["memories"] == [note]


def test_a_relationship_goes_with_its_inverse_and_the_replies_that_told_of_it(ada):
    def relate(start, kind, end):
        edge = {"from_subject": start, "relationship_type": kind, "to_subject": end}
        return ada.post("/v1/relationships", edge | {"inverse_type": kind})["id"]

    edges = [relate("user:ada", "dates", "person:milo"), relate("person:milo", "dates", "user:ada")]
    _asked, reply = say(ada, "Whom shall I ask?", "Ask Milo.", evidence=edges[1:])
    gone = forget(ada, edges[0])
    assert (gone["relationships"], gone["memories"]) == (edges, [reply])


def test_session_items_go_by_their_link_their_order_and_what_they_hold(ada):
    def keep(item, *sources):
        parts = assertions_of("t", json.dumps(item), json.dumps(item), sources, ())
        return ada.post("/v1/assertions/batch", {"items": parts})["items"][0]["id"]

    turn, other = say(ada, "I have gout") + say(ada, "Dinner?")
    fact = believe(ada, "diagnosis", "gout", turn)
    going = [keep({"role": "user", "content": "I have gout"}, turn), keep({"type": "reasoning"})]
    keep({"role": "user", "content": "Dinner?"}, other)
    keep({"type": "function_call_output", "output": "fish"})
    going += [keep({"type": "function_call_output", "output": text}) for text in (fact, "gout")]
    keep({"role": "user", "content": "Is gout rare in cats?"}, *say(ada, "Is gout rare in cats?"))
    keep({"type": "function_call", "arguments": "gout in cats"})
    assert forget(ada, fact)["session_items"] == going


def test_a_call_that_names_another_user_finds_nothing(api, ada):
    fact = believe(ada, "pet", "cat")
    forget(api, fact, 404, user_id="ben")
    api.post("/v1/correct", {"id": fact, "value": "dog", "user_id": "ben"}, 404)
    assert forget(api, fact, user_id="ada")["facts"] == [fact]


@pytest.mark.parametrize("request_text", ["Forget my interview at Globex", "Forget that"])
def test_a_forget_between_a_prompt_and_its_reply_takes_those_that_repeat_it(api, ada, request_text):
    """A hook stores the two apart, and knows no evidence."""

    def answer(client, text, thread):
        messages = [{"role": "assistant", "content": text}]
        added = client.post("/v1/messages", {"messages": messages, "thread": thread})
        return [turn["id"] for turn in added["items"]]

    ben = api.scoped("ben")
    [told] = say(ada, "I am interviewing at Globex on Friday, so keep it short")
    asked = say(ada, request_text, thread="u")
    other, bens = say(ada, "Fix the checkout test", thread="v"), say(ben, "Who is Globex?")
    forget(ada, told)
    answer(ada, "I have forgotten your interview at Globex.", "u")
    other += answer(ada, "The checkout test passes.", "v")
    bens += answer(ben, "Globex is a company.", "t")

    assert standing(ada) == (asked if request_text == "Forget that" else []) + other
    assert "Globex" not in shown(ada, "Globex") and standing(ben) == bens
    anew = say(ada, "Note that I joined Globex", thread="u") + answer(ada, "Globex, noted.", "u")
    assert standing(ada)[-2:] == anew


@pytest.mark.parametrize("way", ["forget", "retract"])
def test_the_request_to_forget_and_its_reply_go_when_they_arrive_afterwards(ada, way):
    fact = believe(ada, "diagnosis", "epilepsy")
    if way == "forget":
        forget(ada, fact)
    else:
        ada.post(f"/v1/assertions/{fact}/retract")
    late = say(ada, "Forget that I have epilepsy", "Your epilepsy is forgotten.", evidence=[fact])
    item = assertions_of("t", "output", '{"output": "epilepsy"}', [fact], ())
    ada.post("/v1/assertions/batch", {"items": item})
    assert standing(ada) == ([] if way == "forget" else late)
    assert len(ada.values("agent_session:t")) == (way == "retract")

    anew = say(ada, "On second thoughts, note my epilepsy", "I will.", evidence=[fact])
    assert standing(ada)[-2:] == anew
