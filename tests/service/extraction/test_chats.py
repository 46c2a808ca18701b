"""Nine invented, model-labelled chats, with a large model's proposals and with wrong ones."""

import json
from pathlib import Path

from tests.support.extractor import proposing

CHATS = json.loads(Path(__file__).with_name("chats.json").read_text(encoding="utf-8"))
CAUGHT = ("negated", "question", "hypothetical", "wrong end")
OLD_VALUES = {
    "support": ["Pro plan"],
    "coder": ["3.11", "deploy on Heroku"],
    "family": ["Austin", "a nurse"],
    "spanish": ["Sevilla", "Soy vegetariana"],
    "forget": ["145k"],
}


def play(chat, step, facts, user_id):
    chat.model.answer = lambda _call: proposing(*facts)
    added = chat.add(*step["messages"], user_id=user_id, thread=step["thread"])
    assert added["extraction"] == "done"
    return added["facts"]


def test_right_proposals_take_effect_and_no_old_value_is_shown_unmarked(chat):
    chat.api.site.clock.set("2041-01-01T00:00:00Z")
    items = []
    for case in CHATS:
        for step in case["steps"]:
            items += play(chat, step, step["right"], case["name"])
    assert len(items) == 42
    assert [item["value"] for item in items if item["status"] != "accepted"] == []
    for name, values in OLD_VALUES.items():
        for value in values:
            for query in ({}, {"query": value}):
                text = chat.api.get("/v1/context", user_id=name, **query)["text"]
                lines = [line for line in text.splitlines() if value in line]
                assert lines or not query, text
                for line in lines:
                    marked = line.partition('outdated="')[2].partition('"')[0]
                    assert value in marked or 'status="outdated"' in line, text


def test_no_proposal_is_accepted_that_its_sentence_negates_asks_or_supposes(chat):
    reasons = []
    for case in CHATS:
        for step in case["steps"]:
            # A held proposal changes nothing, so each meets what it would meet alone.
            wrong = [wrong["fact"] for wrong in step["wrong"] if wrong["kind"] in CAUGHT]
            items = play(chat, step, [*wrong, *step["right"]], case["name"])
            reasons += [item["reason"] for item in items[: len(wrong)]]
    assert reasons == ["not_stated"] * 9
