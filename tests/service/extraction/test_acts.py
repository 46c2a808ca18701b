"""The four acts, and which of two facts is the newer."""

import pytest

from tests.support.extractor import fact

JAN, MAR, JUL = (f"2025-{month}-10T00:00:00.000000Z" for month in ("01", "03", "07"))


def outcome(item):
    return item["status"], item["reason"]


def interval(belief):
    return belief["valid_from"], belief["valid_to"]


def test_an_accepted_belief_says_where_it_came_from(chat):
    [item] = chat.say("We moved to Denver", fact("moved to Denver", "Denver"), at=JAN)
    [turn], belief = chat.api.items("/v1/memories"), chat.belief(item)
    assert (belief["subject"], belief["user_id"], belief["agent_id"]) == ("user:maya", "maya", None)
    assert (belief["quote"], belief["extractor"]) == ("moved to Denver", "small@2")
    assert (belief["derived_from"], belief["valid_from"]) == ([turn["id"]], JAN)
    hits = chat.api.post("/v1/recall", {"query": "Denver", "kinds": ["belief"]})["items"]
    assert hits[0]["belief"]["quote"] == "moved to Denver"


def test_a_repeat_adds_its_turn(chat):
    first, again = chat.tell("Denver"), chat.tell("denver")
    assert outcome(again) == ("reinforced", "duplicate")
    assert chat.belief(first)["derived_from"] == first["derived_from"] + again["derived_from"]


@pytest.mark.parametrize("predicate", ["location", "likes"])
def test_a_change_supersedes_whatever_the_cardinality(chat, predicate):
    old = chat.tell("Boston", predicate, at=JAN)
    new = chat.tell("Denver", predicate, "change", replaces="BOSTON", valid_from=MAR, at=JUL)
    assert chat.values() == ["Denver"] and interval(chat.belief(old)) == (JAN, MAR)
    assert chat.belief(new)["supersedes"] == old["belief_id"]


def test_a_change_with_no_such_belief_adds_and_asks_nobody(chat):
    chat.tell("Boston"), chat.tell("tea", "likes")
    chat.tell("Denver", act="change")
    chat.say(
        "From cola to mate", fact("From cola to mate", "mate", "likes", "change", replaces="cola")
    )
    assert chat.values() == ["tea", "Denver", "mate"]


def test_a_change_to_a_value_that_holds_still_ends_the_old_one(chat):
    chat.tell("tea", "likes"), chat.tell("mate", "likes")
    assert chat.tell("mate", "likes", "change", replaces="tea")["status"] == "reinforced"
    assert chat.values() == ["mate"]


@pytest.mark.parametrize("dated", ["2020", JAN])
@pytest.mark.parametrize(("at", "start"), [(JUL, JUL), (JAN, JAN.replace("000000Z", "000001Z"))])
def test_a_change_that_is_dated_too_early_is_no_correction(chat, dated, at, start):
    old = chat.tell("Boston", at=JAN)
    new = chat.tell("Denver", act="change", replaces="Boston", valid_from=dated, at=at)
    assert chat.belief(new)["valid_from"] == start and not chat.belief(old)["corrected"]


def test_changes_that_are_said_at_one_time_follow_one_another(chat):
    chat.tell("Boston", at=JAN)
    for old, new in (("Boston", "Denver"), ("Denver", "Austin"), (None, "Boston")):
        assert chat.tell(new, act="change", replaces=old, at=JAN)["status"] == "accepted"
        assert chat.values() == [new]


def test_a_correction_takes_the_interval_even_of_a_past_belief(chat):
    old = chat.tell("Boston", at=JAN)
    chat.tell("Denver", act="change", at=MAR)
    new = chat.tell("Salem", act="correct", replaces="Boston", at=JUL)
    assert interval(chat.belief(new)) == (JAN, MAR) and chat.belief(old)["corrected"]
    assert chat.values() == ["Denver"]


def test_an_end_closes_the_interval_and_needs_only_a_quote(chat):
    old = chat.tell(7, "shoe_size", at=JAN)
    [item] = chat.say("Not any more", fact("not any more", "7", "shoe_size", "end"), at=JUL)
    assert item["status"] == "accepted" and interval(chat.belief(old)) == (JAN, JUL)
    assert chat.values() == [] and chat.values(valid_at=MAR) == [7]
    assert outcome(chat.tell(7, "shoe_size", "end")) == ("rejected", "invalid")


@pytest.mark.parametrize("act", ["add", "change", "correct"])
def test_a_backfill_displaces_no_newer_fact(chat, act):
    chat.tell("Denver", at=JUL)
    item = chat.tell("Boston", act=act, replaces="Denver", at=JAN)
    assert chat.values() == ["Denver"] and interval(chat.belief(item)) == (JAN, JUL)


def test_it_is_the_turn_and_not_the_date_that_makes_a_fact_newer(chat):
    chat.tell("Denver", valid_from="2020-05", at=JUL), chat.tell("tea", "likes", at=JAN)
    chat.tell("tea", "likes", at=JUL)
    held = chat.tell("Boston", act="change", replaces="Denver", at=MAR)
    assert outcome(held) == ("conflict", "contradicts")
    assert chat.tell("tea", "likes", "end", at=MAR)["status"] == "rejected"
    assert chat.values() == ["Denver", "tea"]
    assert outcome(chat.tell("Salem", valid_from="2010")) == ("conflict", "contradicts")
    chat.resolve(held, "replace")
    assert chat.values() == ["tea", "Boston"]


def test_a_backfill_does_not_bring_back_what_has_ended(chat):
    chat.tell("tea", "likes", at=MAR), chat.tell("tea", "likes", "end", at=JUL)
    assert chat.tell("tea", "likes", at=JAN)["status"] == "reinforced" and chat.values() == []


def test_facts_are_judged_in_the_order_of_the_turns_and_listed_in_the_models(chat):
    change = fact("mate now", "mate", "likes", "change", replaces="tea")
    chat.say("Hello", change, fact("I like tea", "tea", "likes"))
    added = chat.add("I like tea", "No, mate now")
    assert [one["value"] for one in added["facts"]] == ["mate", "tea"] and chat.values() == ["mate"]


def test_an_agents_own_messages_give_its_own_facts_under_its_policy(chat):
    policy = {
        "allowed_predicates": ["location"],
        "min_confidence": 0.5,
        "on_conflict": "newest_wins",
    }
    chat.api.post("/v1/agents", {"id": "scout", "name": "Scout", "memory_policy": policy})
    own = {"fields": {"agent_id": "scout"}}
    chat.tell("Boston", **own)
    assert outcome(chat.tell("Denver", **own)) == ("accepted", "newest_wins")
    assert chat.tell("Salem", confidence=0.2, **own)["reason"] == "low_confidence"
    assert (chat.values(agent_id="scout"), chat.values(agent_id="clerk")) == (["Denver"], [])
    item = chat.tell("tea", "likes", fields={"agent_id": "scout", "shared": True})
    assert (item["reason"], item["value"], item["quote"]) == ("predicate_not_allowed", None, None)
