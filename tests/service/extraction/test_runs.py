"""The call to the model: what it is shown, what it may answer, and what happens when it fails."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import ledger
from ledger.service.extraction import workers
from ledger.wire.errors import ValidationError
from ledger.wire.time import SECOND
from ops.installation import wait_until
from tests.support.api import Api
from tests.support.extractor import (
    Chat,
    completion,
    document_of,
    fact,
    new_texts,
    proposing,
    scripted_model,
)

DENVER = fact("in Denver", "Denver")


def status(chat):
    return chat.api.get("/v1/status")["extractor"]


def after_seconds(chat, seconds):
    """Move the clock, and let the workers do what is then due."""
    clock, ledger = chat.api.site.clock, chat.api.ledger
    wait_until(lambda: not ledger.extractor.busy_and_resting()[0], "the runs to end")
    clock.micros = clock() + seconds * SECOND
    for conversation in workers.due(ledger):
        workers.start(ledger, conversation)
    wait_until(lambda: not ledger.extractor.busy_and_resting()[0], "the runs to end")


def test_the_model_sees_dated_turns_and_this_users_beliefs_alone(chat):
    chat.api.believe("user:maya", "plays", "oboe")
    chat.api.believe("user:maya", "hides", "quenzifar", agent_id="scout")
    chat.api.believe("user:bob", "quenzifar", "quenzifar")
    chat.say("quenzifar", user_id="bob"), chat.say("Earlier")
    chat.add("quenzifar", extract=False)
    turn = {"role": "user", "content": "Hello", "occurred_at": "2025-03-04"}
    chat.add(turn, {"role": "assistant", "content": "Hi"})
    call = chat.model.calls[-1]
    shown = document_of(call)
    assert (call.path, call.headers["Authorization"]) == ("/v1/chat/completions", "Bearer k-1")
    assert call.body["response_format"]["json_schema"]["strict"] and not call.body["stream"]
    assert shown["new_turns"][0] == {"role": "user", "date": "2025-03-04", "text": "Hello"}
    assert [one["text"] for one in shown["earlier_turns"] + shown["new_turns"]] == [
        "Earlier",
        "Hello",
        "Hi",
    ]
    assert shown["beliefs"] == [["user", "plays", "oboe"]]
    assert "plays" in shown["predicates"]["many_values"] and "quenzifar" not in repr(call.body)


def test_of_many_beliefs_it_sees_those_that_the_turn_may_touch(chat):
    chat.api.believe("user:maya", "location", "Boston")
    chat.api.believe("user:maya", "plays", "oboe")
    notes = [{"subject": "user:maya", "predicate": "note", "value": n} for n in range(400)]
    chat.api.post("/v1/assertions/batch", {"items": notes})
    chat.say("I sold the oboe and moved")
    values = [value for _, _, value in document_of(chat.model.calls[0])["beliefs"]]
    assert {"oboe", "Boston"} <= set(values) and len(values) == 60


def test_a_long_thread_and_a_long_turn_are_sent_within_the_budget(chat):
    texts = [f"turn {n} " + "word " * 100 for n in range(30)] + ["long " * 4000 + "in Denver"]
    chat.model.answer = lambda call: proposing(*[DENVER] * ("Denver" in new_texts(call)[-1]))
    assert chat.add(*texts)["extraction"] == "done" and chat.values() == ["Denver"]
    sent = [new_texts(call) for call in chat.model.calls]
    assert [text for run in sent for text in run][:30] == texts[:30]
    assert max(len("".join(run)) for run in sent) <= 6000 and len(sent) == 7


def test_no_model_is_called_without_a_user_turn_an_owner_or_leave(chat):
    assert chat.add({"role": "assistant", "content": "Hi"})["extraction"] == "done"
    assert chat.add("Hello", user_id=None)["facts"] == []
    assert chat.add("Hello", extract=False)["extraction"] == "off"
    after_seconds(chat, 60)
    assert chat.model.calls == []


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (completion("I cannot help with that"), "no whole JSON object"),
        (completion('{"facts": []}', "length"), "cut off"),
        (completion("", reasoning='Perhaps {"facts": []}, or perhaps'), "no text"),
        ((200, {"hello": "x"}), "not a chat completion"),
        ((200, {"error": {"code": 502, "message": "in Denver"}}), "200 with an error (502)"),
        ((429, {"error": {"code": "insufficient_quota"}}), "429 (insufficient_quota)"),
        ((401, {"error": {"code": "in Denver"}}), "answered 401"),
    ],
)
def test_a_failure_shows_in_status_and_is_tried_again(chat, reply, why):
    chat.model.answer = lambda _call: reply
    added = chat.add("I live in Denver")
    assert (added["extraction"], added["facts"], len(added["items"])) == ("failed", [], 1)
    assert status(chat)["state"] == "failed" and why in status(chat)["reason"]
    assert "Denver" not in status(chat)["reason"]
    chat.model.answer = lambda _call: proposing(DENVER)
    wait_until(lambda: after_seconds(chat, 2) or chat.values(), "the second try")
    assert status(chat)["state"] == "ready" and len(chat.model.calls) == 2


def test_after_five_tries_it_waits_to_be_asked(chat):
    chat.model.answer = lambda _call: (500, {})
    chat.add("I live in Denver")
    wait_until(lambda: after_seconds(chat, 60) or status(chat)["stuck"], "the last try")
    after_seconds(chat, 86400)
    assert len(chat.model.calls) == 5
    assert chat.api.cli_json("extract", exits=1)["failed"] == 1
    chat.say("Hello again")
    chat.model.answer = lambda _call: proposing(DENVER)
    assert chat.api.cli_json("extract")["accepted"] == 1 and status(chat)["stuck"] == 0


def test_the_rest_of_a_long_thread_waits_for_a_failed_runs_next_try(chat):
    chat.api.site.clock.micros = chat.api.site.clock()
    chat.model.answer = lambda _call: (500, {})
    assert chat.add(*(f"turn {n}" for n in range(100)))["extraction"] == "failed"
    after_seconds(chat, 0)
    assert len(chat.model.calls) == 1


def test_a_live_threads_turns_are_gathered_until_it_is_quiet_or_a_minute_has_passed(chat):
    chat.api.site.clock.micros = chat.api.site.clock()
    chat.model.answer = lambda _call: proposing()
    for n in range(9):
        chat.add(f"turn {n}", wait=False)
        after_seconds(chat, 9)
    assert [len(new_texts(call)) for call in chat.model.calls] == [7]
    after_seconds(chat, 2)
    chat.add("turn 9", wait=False), chat.add("turn 10")
    assert [len(new_texts(call)) for call in chat.model.calls] == [7, 2, 2]
    assert len({call.body["messages"][0]["content"] for call in chat.model.calls}) == 1


def test_retry_after_is_kept_to(chat):
    chat.model.answer = lambda _call: (429, {}, ("Retry-After", "30"))
    chat.add("I live in Denver")
    with chat.api.ledger.database.read() as connection:
        sql = f"SELECT due_at FROM turn_extractions WHERE tenant_id = {chat.api.tenant_id}"
        [(due_at,)] = connection.execute(sql)
    assert due_at > chat.api.site.clock() + 20 * SECOND
    assert chat.say("I live in Denver", DENVER, thread="t2")[0]["status"] == "accepted"


def test_a_slow_thread_holds_up_nothing_and_writes_nothing_once_erased(chat):
    release = Event()

    def answer(call):
        assert "Slow" not in new_texts(call)[0] or release.wait(60)
        return proposing(DENVER)

    chat.model.answer = answer
    with ThreadPoolExecutor(10) as threads:
        slow = [threads.submit(chat.add, "Slow, in Denver", thread=f"s{n}") for n in range(10)]
        wait_until(lambda: len(chat.model.calls) == 10, "the calls")
        assert chat.add("in Denver", user_id="bob")["extraction"] == "done"
        chat.api.post("/v1/erasures", {"user_id": "maya"})
        position = chat.api.position
        release.set()
        assert [one.result()["facts"] for one in slow] == [[]] * 10
    after_seconds(chat, 0)
    assert chat.api.position == position and chat.values() == []


def test_a_request_field_that_the_server_refuses_is_left_out():
    def answer(call):
        refused = [name for name in ("temperature", "response_format") if name in call.body]
        return (400, {"error": {"param": refused[0]}}) if refused else proposing(DENVER)

    with scripted_model() as model:
        model.answer = answer
        with ledger.open(
            ":memory:", extractor="m", settings={"extractor_url": model.url}
        ) as client:
            assert client.add("in Denver", user_id="maya", wait=True).facts[0].value == "Denver"
            client.add("Hello", user_id="maya", wait=True)
        assert len(model.calls) == 4


def test_a_function_extracts_behind_the_writes_and_can_time_out():
    release = Event()

    def model(messages):
        if "Slow" in messages[-1]["content"]:
            release.wait(60)
        return json.dumps({"facts": [DENVER]})

    settings = {"extractor_timeout_seconds": 1, "extractor_gather_seconds": 0.1}
    with ledger.open(":memory:", extractor=model, settings=settings) as client:
        assert client.add("in Denver", user_id="maya").extraction == "pending"
        [belief] = wait_until(lambda: client.assertions.query("user:maya"), "the run")
        assert [one.extractor for one in client.extractors.list()] == [belief.extractor]
        assert client.add("Slow", user_id="bob", wait=True).extraction == "failed"
    release.set()


def test_a_model_needs_an_endpoint():
    with pytest.raises(ValidationError, match="LEDGER_EXTRACTOR_URL"):
        ledger.open(":memory:", extractor="small")


def test_a_kill_loses_and_doubles_nothing_and_a_rebuild_needs_no_model(installation):
    killed = Event()

    def answer(call):
        assert len(model.calls) <= 3 or killed.wait(60)
        return proposing(*(fact(text, text, "likes") for text in new_texts(call)))

    likes, key = [f"thing {n}" for n in range(8)], installation.key()
    with scripted_model() as model:
        model.answer = answer
        installation.env |= {"LEDGER_EXTRACTOR": "small", "LEDGER_EXTRACTOR_URL": model.url}
        installation.env["LEDGER_EXTRACTOR_GATHER_SECONDS"] = "0"
        with installation.serving() as server:
            for text in likes:
                Chat(Api(server.url, key), model).add(text, thread=text, wait=False)
            wait_until(lambda: len(model.calls) > 4, "calls under way")
            server.kill()
        killed.set()
        with installation.serving() as server:
            api = Api(server.url, key)
            wait_until(lambda: not api.get("/v1/status")["extractor"]["waiting"], "the rest")
            facts = api.items("/v1/assertions")
            assert sorted(one["value"] for one in api.items("/v1/intake")) == likes
    assert sorted(one["quote"] for one in facts) == likes
    del installation.env["LEDGER_EXTRACTOR"]
    installation.run("rebuild")
    with ledger.open(installation.database_url or installation.home, jobs=False) as client:
        rebuilt = client.assertions.query(subject="user:maya")
    assert [(one.id, one.quote) for one in rebuilt] == [(one["id"], one["quote"]) for one in facts]
