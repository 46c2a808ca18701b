"""What a message becomes, and how it is forgotten."""

import pytest

from ledger.domain.conversations.conversations import split
from tests.support.chats import add, chat, history, said, thread


def test_user_and_assistant_texts_become_memories_and_the_rest_is_skipped(api):
    parts = [{"type": "text", "text": "Noted"}, {"type": "tool_use", "id": "1"}, "Bye"]
    messages = [
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": "We moved", "name": "Maya", "occurred_at": "2025-03-04"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "x" * 100_000, "tool_call_id": "1"},
        {"role": "user", "content": " \n"},
        {"role": "assistant", "content": parts, "id": "m2"},
    ]
    added = add(api, messages, 201, project="move", metadata={"app": "web"})
    assert (added["skipped"], added["extraction"], added["facts"]) == (4, "off", [])
    fields = ("content", "role", "speaker", "message_id", "thread", "user_id", "project")
    assert [tuple(one[name] for name in fields) for one in added["items"]] == [
        ("We moved", "user", "Maya", None, "t", "maya", "move"),
        ("Noted\nBye", "assistant", "assistant", "m2", "t", "maya", "move"),
    ]
    first = added["items"][0]
    assert (first["occurred_at"][:10], first["metadata"]) == ("2025-03-04", {"app": "web"})
    hit = api.post("/v1/recall", {"query": "moved", "user_id": "maya"})["items"][0]
    assert hit["id"] == first["id"]
    assert "We moved" in api.get("/v1/context", user_id="maya", query="moved")["text"]


def test_content_may_be_a_single_part(api):
    parts = [{"type": "text", "text": "My hive"}, {"type": "image_url", "image_url": {"url": "u"}}]
    added = add(api, [{"role": "user", "content": part} for part in parts])
    assert (said(added["items"]), added["skipped"]) == (["My hive"], 1)


def test_a_long_text_is_split_and_is_resent_and_edited_as_one_turn(api):
    long = {"role": "user", "content": "Żaneta keeps bees. " * 9000}
    parts = add(api, [long, *chat("A1")])["items"][:-1]
    assert len(parts) == 3 and "".join(said(parts)) == long["content"]
    assert add(api, [long, *chat("A1 U2")])["skipped"] == 2
    add(api, [{**long, "id": "m"}, *chat("A1")], thread="t2")
    add(api, [{"role": "user", "content": "x" * 70_000, "id": "m"}], thread="t2")
    assert thread(api, "t2", limit=1) == ["x" * 65_536, "x" * 4464, *said(chat("A1"))]


@pytest.mark.parametrize("text", ["🐝" * 50, "a b " * 40, "é\n" * 70, "x" * 32])
@pytest.mark.parametrize("most", [4, 7, 32])
def test_parts_fit_and_join_up(text, most):
    parts = list(split(text, most))
    assert "".join(parts) == text and all(0 < len(one.encode()) <= most for one in parts)


def test_metadata_counts_towards_the_size_limit_once_for_each_new_turn(api):
    large = {"notes": "x" * 60_000}
    assert "metadata" in add(api, history(150), 422, metadata=large)["detail"]
    assert thread(api) == []
    add(api, history(149))
    assert len(add(api, history(150), metadata=large)["items"]) == 1


def test_a_request_holds_ten_thousand(api):
    turns = history(10_001)
    assert "the limit is 10000" in add(api, turns, 422)["detail"]
    system = [{"role": "system", "content": "Be brief"}] * 8500
    assert len(add(api, system + turns[:1500])["items"]) == 1500


@pytest.mark.parametrize(
    ("bad", "status", "field"),
    [
        ({"role": "robot"}, 422, "messages[1].role"),
        ({"content": "a\0b"}, 422, "messages[1].content"),
        ({"content": 7}, 422, "messages[1].content"),
        ({"content": {"parts": ["I keep bees"]}}, 422, "messages[1].content"),
        ({"userid": "odo"}, 422, "messages[1]"),
        ({"user_id": "odo"}, 403, "messages[1].user_id"),
    ],
)
def test_one_bad_message_is_named_and_nothing_is_stored(api, bad, status, field):
    good, other = chat("U1 U2")
    problem = add(api.scoped("maya"), [good, other | bad], status)
    assert field in problem["detail"] and thread(api) == []


def test_a_retry_with_its_idempotency_key_gets_the_first_reply(api):
    body, once = {"messages": chat("yes"), "thread": "t"}, {"Idempotency-Key": "k"}
    first, again = (api.post("/v1/messages", body, 201, headers=once) for _ in range(2))
    assert first == again and thread(api) == ["yes"]


def test_a_thread_is_read_in_order_with_its_plain_memories(api):
    add(api, history(5))
    api.post("/v1/memories", {"content": "A note", "thread": "t", "user_id": "maya"})
    add(api, chat("U9"), user_id="odo")
    assert thread(api, user_id="maya", limit=2) == [*said(history(5)), "A note"]


@pytest.fixture
def known(api):
    """Two turns, and a fact from each."""
    turns = add(api, [{"role": "user", "content": f"I keep {one}"} for one in ("bees", "goats")])
    ids = [one["id"] for one in turns["items"]]
    facts = [
        api.believe("user:maya", "keeps", value, derived_from=[turn])["id"]
        for turn, value in zip(ids, ("bees", "goats"), strict=True)
    ]
    return ids[0], facts[0]


def recalled(api):
    hits = api.post("/v1/recall", {"query": "bees", "all_users": True})["items"]
    return {hit["id"] for hit in hits}


@pytest.mark.parametrize("both", [False, True])
@pytest.mark.parametrize("start", ["turn", "fact"])
def test_forgetting_takes_the_other_side_only_when_asked(api, known, start, both):
    turn, fact = known
    if start == "turn":
        api.post(f"/v1/memories/{turn}/retract", {"with_facts": True} if both else {})
    else:
        api.post(f"/v1/assertions/{fact}/retract", {"with_turns": True} if both else {})
    assert recalled(api) & {turn, fact} == (set() if both else {fact if start == "turn" else turn})
    context = api.get("/v1/context", user_id="maya", query="keep bees goats")["text"]
    assert ("bees" in context, "I keep goats" in context) == (not both, True)


def test_forgetting_can_follow_a_plain_retraction_and_stays_in_scope(api, known):
    turn, _fact = known
    others = api.believe("user:odo", "heard", "bees", derived_from=[turn])["id"]
    for body in ({}, {"with_facts": True}):
        api.scoped("maya").post(f"/v1/memories/{turn}/retract", body)
    assert recalled(api) & {*known, others} == {others}


def test_forgetting_a_turn_turns_down_its_held_facts(api):
    [turn] = add(api, [{"role": "user", "content": "We moved to Denver"}])["items"]
    api.believe("user:maya", "location", "Boston")
    fact = {"subject": "user:maya", "predicate": "location", "value": "Denver"}
    body = {"candidates": [{**fact, "derived_from": [turn["id"]]}], "agent_id": "scout"}
    assert api.post("/v1/intake", body | {"correlation_id": "c"})["conflicts"] == 1
    api.post(f"/v1/memories/{turn['id']}/retract")
    assert "Denver" in api.get("/v1/context", user_id="maya")["text"]
    api.post(f"/v1/memories/{turn['id']}/retract", {"with_facts": True})
    context = api.get("/v1/context", user_id="maya")["text"]
    assert "Denver" not in context and "Boston" in context
