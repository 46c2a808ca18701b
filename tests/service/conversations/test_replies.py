"""A reply is found by the turn that it answers, and by the records that it saw."""

import pytest

from ledger.projections.conversations import replies
from ledger.projections.memories.memories import MEMORIES
from tests.support.chats import add, chat, said

# Requests, then for each user's turn the replies to it.
STORIES = {
    "one by one": (["U1", "A1", "A2", "U2", "U3", "A3"], {"U1": "A1 A2", "U2": "", "U3": "A3"}),
    "regenerate": (["U1 A1 U2 A2", "U1 A1 U2 A3"], {"U1": "A1", "U2": "A2 A3"}),
    "late reply": (["U1", "U2", "U1 A1", "U2 A2"], {"U1": "A1", "U2": "A2"}),
    "back to the first turn": (["U1 A1 U2 A2", "U1 A3"], {"U1": "A1 A3", "U2": "A2"}),
}


def found(api, search, *ids):
    with api.ledger.view(api.caller) as view:
        records = view.find_all(ids).values()
        return [reply.content for reply in search(view, records)]


def reply(text, **fields):
    return {"role": "assistant", "content": text, **fields}


@pytest.mark.parametrize("story", STORIES)
def test_a_reply_depends_on_the_turn_that_it_answers(api, story):
    requests, expected = STORIES[story]
    ids = {}
    for request in requests:
        added = add(api, [{**turn, "id": turn["content"]} for turn in chat(request)])
        ids |= {turn["content"]: turn["id"] for turn in added["items"]}
    for asked, answers in expected.items():
        [text] = said(chat(asked))
        assert found(api, replies.replies_to, ids[text]) == said(chat(answers))
        with api.ledger.view(api.caller) as view:
            for answer in said(chat(answers)):
                answered = replies.answered_by(view, view.get(MEMORIES, ids[answer]))
                assert [turn.content for turn in answered] == [text]


def test_each_version_of_an_edited_turn_has_its_own_replies(api):
    versions = [
        add(api, [{"role": "user", "content": text, "id": "q"}, reply(text.upper(), id=text)])
        for text in ("bees", "goats")
    ]
    for added in versions:
        asked, answer = added["items"]
        assert found(api, replies.replies_to, asked["id"]) == [answer["content"]]


def test_memories_with_a_thread_are_in_order_too(api):
    ids = [
        api.post(
            "/v1/memories",
            {"content": text, "speaker": speaker, "thread": "t", "user_id": user_id},
        )["id"]
        for user_id, speaker, text in [
            ("maya", "Maya", "I keep bees"),
            ("omar", "assistant", "Hello Omar"),
            ("maya", "assistant", "Noted"),
            ("maya", "Maya", "And goats"),
            ("maya", "assistant", "Goats too"),
        ]
    ]
    assert found(api, replies.replies_to, ids[0]) == ["Noted"]
    assert found(api, replies.later_replies, ids[0]) == ["Noted", "Goats too"]


def test_later_replies_are_those_of_the_same_conversation(api):
    turns = add(api, chat("U1 A1 U2 A2 U3 A3"))["items"]
    add(api, chat("U4 A4"), user_id="omar")
    assert found(api, replies.later_replies, turns[2]["id"]) == said(chat("A2 A3"))


def test_replies_are_found_by_what_they_saw_whoever_owns_it(api):
    own, other = (api.believe(f"user:{name}", "diet", "vegan")["id"] for name in ("maya", "omar"))
    common = api.post("/v1/memories", {"content": "We close at six", "visibility": "public"})["id"]
    add(api, [reply("one", evidence=[own, common]), reply("two", evidence=[other]), reply("three")])
    add(api, [reply("four", evidence=[own])], user_id=None)
    assert found(api, replies.replies_that_saw, own) == ["one", "four"]
    assert found(api, replies.replies_that_saw, other) == ["two"]
    assert found(api, replies.replies_that_saw, common) == ["one"]


def test_only_an_assistants_message_has_evidence(api):
    refused = add(api, [{"role": "user", "content": "Hello", "model": "small-1"}], status=422)
    assert "messages[0].model" in str(refused)
