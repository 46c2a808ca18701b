"""A small request cannot make the ledger keep, or work through, a vast amount."""

import unicodedata

import pytest

from ledger.domain.core.unicode import normalize
from ledger.recall.words import words_of
from tests.support.chats import add, history

LARGE = "x" * 60_000


def test_a_batch_that_repeats_a_large_belief_over_and_over_is_refused(api):
    fact = {"subject": "hive", "predicate": "holds", "value": "bees"}
    api.post("/v1/assertions", fact | {"tags": [f"{n:0500}" for n in range(1000)]})
    before = api.position
    intake = {
        "candidates": [fact] * 100,
        "agent_id": "scout",
        "correlation_id": "c",
        "shared": True,
    }
    for path, body in (("/v1/assertions/batch", {"items": [fact] * 100}), ("/v1/intake", intake)):
        assert "send smaller batches" in api.post(path, body, 422)["detail"]
    assert api.position == before


def test_a_batch_that_contradicts_a_large_value_over_and_over_is_refused(api):
    api.believe("user:maya", "location", LARGE)
    facts = [{"subject": "user:maya", "predicate": "location", "value": n} for n in range(600)]
    body = {"candidates": facts, "agent_id": "scout", "correlation_id": "c"}
    assert "send smaller batches" in api.post("/v1/intake", body, 422)["detail"]


def test_a_reason_counts_once_for_each_record_that_is_retracted_with_it(api):
    turns = [turn["id"] for turn in add(api, history(150))["items"]]
    fact = {"subject": "user:maya", "predicate": "keeps", "derived_from": turns[:1]}
    api.post("/v1/assertions/batch", {"items": [fact | {"value": n} for n in range(150)]})
    belief = api.believe("user:maya", "likes", "bees", derived_from=turns)
    before = api.position
    for path, more in ((f"assertions/{belief['id']}", "turns"), (f"memories/{turns[0]}", "facts")):
        problem = api.post(f"/v1/{path}/retract", {"reason": LARGE, f"with_{more}": True}, 422)
        assert "reason" in problem["detail"]
    assert api.position == before


@pytest.mark.parametrize("marks", ["\u0315\u0316", "\u0f73\u0f71", "\uff9e\u0334"])
def test_a_run_of_combining_marks_is_sorted_in_short_pieces(marks, monkeypatch):
    lengths, whole = [], unicodedata.normalize

    def counted(form, text):
        lengths.append(len(text))
        return whole(form, text)

    monkeypatch.setattr(unicodedata, "normalize", counted)
    first, *_marks, last = words_of(f"tea {marks * 2000} café")
    assert (first, last) == ("tea", "cafe")
    assert max(lengths) < 100


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_real_text_is_normalised_as_a_whole(form):
    text = "Tiếng Việt, 한국어, ｶﾞ, ﬁ, שָׁלוֹם, e\u0301\u0323 " * 20 + "🐝…" * 100
    assert normalize(form, text) == unicodedata.normalize(form, text)


def test_a_ligature_of_a_phrase_does_not_multiply_the_words():
    assert words_of("café \ufdfa " * 100) == ["cafe", "\ufdfa"] * 100
