"""What real endpoints do: where they put an answer, what they refuse, and what they need."""

import json

import pytest

import ledger
from ledger.wire.errors import ValidationError
from tests.support.extractor import (
    completion,
    document_of,
    fact,
    new_texts,
    proposing,
    scripted_model,
)


def liking_each_turn(call):
    return proposing(*(fact(text, text.split()[0], "likes") for text in new_texts(call)))


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_a_loose_answer_in_the_reasoning_field_takes_effect(chat, field):
    loose = fact("in Oslo", "Oslo", act="ADD", confidence="0.9", valid_from="March 2020")
    chat.model.answer = lambda _call: completion("", **{field: json.dumps([loose])})
    belief = chat.belief(chat.add("I have lived in Oslo since March 2020")["facts"][0])
    assert (belief["confidence"], belief["valid_from"][:10]) == (0.9, "2020-03-01")


def test_the_model_is_told_the_users_own_day(chat):
    chat.say("I started today", at="2025-11-10T19:30:00-08:00")
    assert document_of(chat.model.calls[0])["new_turns"][0]["date"].startswith("2025-11-10")


@pytest.mark.parametrize(
    ("refusal", "why"),
    [
        ((400, {"error": {"code": "content_filter"}}), "400 (content_filter)"),
        ((400, {"error": {"code": "data_inspection_failed"}}), "data_inspection_failed"),
        (completion(None, "content_filter"), "content filter"),
        (completion(None, refusal="No"), "refused"),
    ],
)
def test_a_refused_turn_is_set_aside_and_its_neighbours_go_on(chat, refusal, why):
    chat.model.answer = lambda call: refusal if "gore" in str(call.body) else liking_each_turn(call)
    added = chat.add("tea", "jazz", "gore", "chess", "ale")
    assert (added["extraction"], len(added["facts"])) == ("failed", 4)
    assert chat.add("ink")["extraction"] == "done"
    assert sorted(chat.values()) == ["ale", "chess", "ink", "jazz", "tea"]
    status = chat.api.get("/v1/status")["extractor"]
    assert (status["waiting"], status["stuck"]) == (0, 1) and why in status["reason"]


def test_a_request_that_is_refused_whatever_it_says_sets_no_turn_aside(chat):
    chat.model.answer = lambda _call: (400, [{"error": {"status": "INVALID_ARGUMENT"}}])
    assert chat.add("tea", "jazz", "chess")["extraction"] == "failed"
    status = chat.api.get("/v1/status")["extractor"]
    assert (status["waiting"], status["stuck"]) == (3, 0) and "INVALID_ARGUMENT" in status["reason"]


@pytest.mark.parametrize("cut_to", [4096, 2050])
def test_a_prompt_that_the_server_cuts_is_sent_again_in_parts(cut_to):
    def answer(call):
        if sum(len(message["content"]) for message in call.body["messages"]) > 4096 * 4:
            return 200, proposing()[1] | {"usage": {"prompt_tokens": cut_to}}
        return liking_each_turn(call)

    likes = ["tea", "jazz", "chess", "ale"]
    with scripted_model() as model:
        model.answer = answer
        settings = {"extractor_url": model.url, "extractor_run_tokens": 8000}
        with ledger.open(":memory:", extractor="m", settings=settings) as client:
            turns = [{"role": "user", "content": like + " word" * 900} for like in likes]
            added = client.add(turns, user_id="maya", wait=True)
    assert (added.extraction, [item.value for item in added.facts]) == ("done", likes)


def test_the_user_chooses_the_requests_fields_and_the_keys_header(monkeypatch):
    options = '{"max_tokens": 900, "temperature": 0.2, "response_format": null}'
    monkeypatch.setenv("LEDGER_EXTRACTOR_OPTIONS", options)
    monkeypatch.setenv("LEDGER_EXTRACTOR_API_KEY_HEADER", "api-key")
    with scripted_model() as model:
        settings = {"extractor_url": f"{model.url}/gpt?api-version=1", "extractor_api_key": "k-1"}
        with ledger.open(":memory:", extractor="m", settings=settings) as client:
            client.add("Hello", user_id="maya", wait=True)
    [(path, headers, body, _port)] = model.calls
    assert path == "/gpt/chat/completions?api-version=1"
    assert (headers["api-key"], headers["Authorization"]) == ("k-1", None)
    assert (body["max_tokens"], body["temperature"]) == (900, 0.2) and "response_format" not in body
    with pytest.raises(ValidationError, match="sets stream itself"):
        ledger.open(":memory:", settings={"extractor_options": {"stream": True}})
