"""An erasure follows a record's words to where they were repeated, and goes no further."""

import pytest

from ledger.mcp import conversations, stdio
from ledger.mcp.protocol import TOOLS
from ledger.mcp.runners import Direct
from ledger.service.access.identity import with_user
from tests.guarantees.test_erasure import dump, erase
from tests.support.assistant import handle_in, over_http
from tests.support.chats import add, thread
from tests.support.memories import remember


def turns(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[place % 2], "content": text} for place, text in enumerate(texts)]


def tell(api, text, *facts, **fields):
    """A turn, and the ids of facts that are drawn from it."""
    turn = add(api, turns(text, "Noted"), **fields)["items"][0]["id"]
    drawn = [api.believe("user:maya", *fact, derived_from=[turn])["id"] for fact in facts]
    return turn, *drawn


def test_a_fact_takes_its_turn_but_not_the_turns_other_fact(api):
    facts = ("diagnosis", "epilepsy"), ("hobby", "sailing")
    _turn, ill, hobby = tell(api, "I have epilepsy and love sailing", *facts)
    api.believe("user:maya", "may_drive", "no", derived_from=[ill, _turn])

    erase(api, id=ill)

    assert "epilepsy" not in dump(api) and thread(api) == []
    [left] = api.items("/v1/assertions")
    assert (left["id"], left["doubted"]) == (hobby, False)


def test_a_fact_stays_until_the_last_chat_that_states_it_is_erased(api):
    [first] = tell(api, "I am allergic to peanuts", thread="intake")
    [second] = tell(api, "No peanuts at the party", thread="party")
    api.believe("user:maya", "allergy", "peanuts", derived_from=[first, second])
    api.believe("user:maya", "plans", "a careful menu", derived_from=[first, second])

    for _ in range(2):
        erase(api, user_id="maya", thread="party")
        assert api.values("user:maya") == ["peanuts"]
        assert thread(api, "intake") == ["I am allergic to peanuts", "Noted"]
    erase(api, user_id="maya", thread="intake")
    assert "peanuts" not in dump(api)


def test_a_fact_stays_if_it_was_stated_before_the_chat_that_is_its_source_today(api):
    api.believe("user:maya", "hobby", "sailing")
    tell(api, "I am allergic to peanuts", ("allergy", "peanuts"), thread="intake")
    tell(api, "No peanuts when we go sailing", ("allergy", "peanuts"), ("hobby", "sailing"))
    for _ in range(2):
        erase(api, user_id="maya", thread="t")
        assert api.values("user:maya") == ["sailing", "peanuts"]


def test_a_chat_takes_its_echoes_but_not_replies_that_share_only_the_assistants_phrases(api):
    advice = "Consider a specialist, and avoid flashing lights"
    erased = add(api, turns("I have epilepsy", advice, "Will do", "Yes"), thread="private")["items"]
    later = ["Yes", "Consider a leek soup", "Mind your epilepsy", "Avoid flashing lights"]
    for text in later:
        asked, reply = turns("Dinner?", text)
        add(api, [asked, reply | {"evidence": [turn["id"] for turn in erased]}], thread=text)

    erase(api, user_id="maya", thread="private")

    left = [memory["content"] for memory in api.items("/v1/memories")][::-1]
    assert left == ["Dinner?", later[0], "Dinner?", later[1], "Dinner?", "Dinner?"]


def test_a_chat_takes_the_notes_that_were_made_in_it(api):
    tell(api, "Hello")
    for name, text in ("t", "Keeps bees"), ("other", "Plays cello"):
        remember(api, text, user_id="maya", metadata={"made_in_thread": name})
    erase(api, user_id="maya", thread="t")
    assert [note["content"] for note in api.items("/v1/memories")] == ["Plays cello"]


def test_a_turn_takes_its_earlier_versions_and_their_facts(api):
    [first] = add(api, [{"role": "user", "id": "m", "content": "I have epilepsy"}])["items"]
    api.believe("user:maya", "diagnosis", "epilepsy", derived_from=[first["id"]])
    [edit] = add(api, [{"role": "user", "id": "m", "content": "Never mind"}])["items"]
    erase(api, id=edit["id"])
    assert "epilepsy" not in dump(api)


@pytest.mark.parametrize(
    ("change", "old_stays"),
    [
        ({"reason": "to escape quenzifar"}, True),
        ({"reason": "left Ghent to escape quenzifar"}, False),
        ({"correction": True}, False),
    ],
)
def test_a_value_takes_the_reason_for_it_and_the_mistake_that_it_mended(api, change, old_stays):
    old = api.believe("user:maya", "location", "Ghent")["id"]
    new = api.post(f"/v1/assertions/{old}/supersede", {"value": "a shelter", **change})["id"]
    assert change.get("reason", "") in str(api.items(f"/v1/assertions/{old}/history"))

    erase(api, id=new)

    assert "quenzifar" not in dump(api) and "shelter" not in dump(api)
    api.get(f"/v1/assertions/{old}", 200 if old_stays else 404)


def test_a_person_is_erased_for_one_user_and_a_namesake_stays(api):
    sarah = "person:sarah-johnson"
    for user, role in ("ines", "CTO"), ("bob", "nurse"):
        api.believe(sarah, "role", role, user_id=user)
    ines = api.with_key(user_id="ines")
    ines.believe("user:ines", "likes", "tea")

    assert "bob, ines" in erase(api, 422, subject=sarah)["detail"]
    assert api.cli_json("erase", "--user", "ines", "--subject", sarah, "--yes")["records"] == 1
    assert "bob" in erase(api, 422, subject=sarah)["detail"]

    assert (api.values(sarah), ines.values("user:ines")) == (["nurse"], ["tea"])


def test_a_subject_takes_the_turn_of_a_proposal_that_was_held(api):
    api.believe("person:tom", "location", "Ghent", user_id="maya")
    turn, _hobby = tell(api, "Tom hides in Quenzifar, and I love sailing", ("hobby", "sailing"))
    claim = {"subject": "person:tom", "predicate": "location", "value": "Quenzifar"}
    candidate = {**claim, "confidence": 0.5, "derived_from": [turn]}
    body = {"user_id": "maya", "default_agent": True, "correlation_id": "c"}
    assert api.post("/v1/intake", {**body, "candidates": [candidate]})["conflicts"] == 1

    erase(api, subject="person:tom")

    assert "Quenzifar" not in dump(api) and api.values("user:maya") == ["sailing"]


def test_a_user_takes_the_decisions_that_their_disclosure_lists(api):
    for user in ("ines", "bob"):
        home = api.believe(f"user:{user}", "address", f"{user} street")
        made = {"question": "q", "choice": home["value"], "confidence": 1, "evidence": [home["id"]]}
        outcome = {"id": f"of-{user}", "decision_id": f"for-{user}", "correct": True}
        decisions = [{"id": f"for-{user}", **made}]
        api.post("/v1/decisions", {"decisions": decisions, "outcomes": [outcome]})
    assert "for-ines" in str(api.get("/v1/disclosure", user_id="ines"))

    erase(api, user_id="ines")

    assert "ines street" not in dump(api)
    assert [decision["id"] for decision in api.items("/v1/decisions")] == ["for-bob"]


@pytest.mark.parametrize("sender", [None, "bob"])
def test_a_user_takes_the_replies_to_them_in_a_group_chat(api, sender):
    said = turns("I am pregnant", "Congratulations!", "Lunch?", "Not sushi: Ines is pregnant")
    said += turns("At noon?", "Noon it is")
    for turn, user in zip(said[::2], ("ines", "bob", "bob"), strict=True):
        turn["user_id"] = user
    add(api, said, user_id=sender)

    erase(api, user_id="ines")

    assert thread(api) == ["Lunch?", "At noon?", "Noon it is"]


def test_a_user_takes_their_mcp_conversations_over_http(api):
    with over_http(api.scoped("ines")) as assistant:
        chat = handle_in(assistant("ko_set_context", project="home", goal="a divorce"))
        erase(api, user_id="ines")
        assert "has ended" in assistant.refused("ko_status", **chat)


def test_a_user_takes_their_mcp_conversations_over_stdio_but_not_a_pause(api, tmp_path):
    settings = api.ledger.settings.model_copy(update={"home": tmp_path})
    caller = with_user(api.ledger, api.caller)

    def connect():
        session = stdio.session_of(Direct(api.ledger, caller), settings, None)
        return lambda tool, **given: conversations.call(session, TOOLS[tool], given).text

    running = connect()
    chat = handle_in(running("ko_set_context", project="divorce", goal="a divorce"))
    running("ko_todos", action="add", text="Sign the divorce", **chat)
    running("ko_pause", reason="the divorce", **chat)
    unnamed = connect()
    unnamed("ko_working_memory", action="set", key="k", value="divorce")
    assert "divorce" in connect()("ko_todos", **chat)

    erase(api, user_id=caller.scope.user_id)

    for call in (connect(), running):
        assert call("ko_todos", **chat) == "No to-dos."
        assert call("ko_status", **chat) == "Capture is paused (explicit).\nProject: none"
    assert unnamed("ko_working_memory") == "Working memory is empty."
    running("ko_todos", action="add", text="Start anew", **chat)
    assert "Start anew" in connect()("ko_todos", **chat)
