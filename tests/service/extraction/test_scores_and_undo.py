"""Scoring a model, extracting when asked, and taking a model's work back."""

from tests.support.extractor import fact, new_texts, proposing


def score(chat, **query):
    [found] = chat.api.get("/v1/extractors", **query)["items"]
    return found


def test_a_label_is_scored_by_what_became_of_its_facts(chat):
    chat.tell("Boston", confidence=0.9), chat.tell("Denver", act="change", confidence=0.6)
    chat.tell("Salem", act="correct", replaces="Denver", confidence=0.9), chat.tell("Salem")
    chat.api.post(f"/v1/assertions/{chat.tell('tea', 'likes')['belief_id']}/retract", {})
    chat.say("Hm", fact("Hm", "Oslo"), fact("never said", "Oslo"))
    counts = {"calls": 6, "tokens": 600, "proposed": 7, "accepted": 4, "held": 1, "rejected": 1}
    assert score(chat).items() >= (counts | {"changed": 1, "wrong": 2}).items()
    assert score(chat)["by_confidence"] == [
        {"confidence": "high", "accepted": 3, "changed": 1, "wrong": 1},
        {"confidence": "low", "accepted": 1, "changed": 0, "wrong": 1},
    ]
    assert chat.api.scoped(user="bob").get("/v1/extractors")["items"] == []


def test_reviews_count_in_the_score_and_an_undo_names_what_was_approved(chat):
    held = chat.say("Hm", *(fact("Hm", value, "likes") for value in ("tea", "jazz", "ale", "ink")))
    tea, jazz = (chat.resolve(item, "replace")["resulting_belief_id"] for item in held[:2])
    chat.resolve(held[2], "keep")
    chat.api.post(f"/v1/assertions/{jazz}/retract", {})
    counts = {"accepted": 2, "approved": 2, "held": 1, "rejected": 1, "declined": 1, "wrong": 1}
    assert score(chat).items() >= counts.items()
    said = chat.api.cli("extract", "--undo", held[0]["extractor"]).stdout
    assert f'Kept {tea} (active), user:maya likes "tea": someone approved' in said
    assert score(chat).items() >= (counts | {"held": 0, "rejected": 2}).items()


def test_extract_sends_what_was_not_seen_once(chat):
    chat.say("Seen"), chat.add("in Denver", extract=False)
    position = chat.api.position
    assert chat.api.cli_json("extract", "--dry-run").items() >= {"turns": 1, "calls": 1}.items()
    assert (len(chat.model.calls), chat.api.position) == (1, position)
    chat.model.answer = lambda _call: proposing(fact("in Denver", "Denver"))
    assert "Accepted: 1" in chat.api.cli("extract").stdout
    assert new_texts(chat.model.calls[-1]) == ["in Denver"]
    assert chat.api.cli_json("extract")["calls"] == 0 and chat.values() == ["Denver"]


def test_undo_restores_what_was_replaced_ended_or_repeated(chat):
    for predicate, value in (("location", "Boston"), ("likes", "tea"), ("likes", "jazz")):
        chat.api.believe("user:maya", predicate, value)
    before = chat.api.items("/v1/assertions")
    chat.tell("Denver", act="change"), chat.tell("Denver"), chat.tell("Austin", act="correct")
    chat.tell("tea", "likes", "end"), chat.tell("jazz", "likes", confidence=0.99)
    chat.tell("Salem")
    chat.api.cli("extract", "--undo", "small@2", "--dry-run")
    assert chat.values() == ["jazz", "Austin"]
    assert chat.api.cli_json("extract", "--undo", "small@2")["retracted"] == 2
    assert chat.api.items("/v1/assertions") == before
    assert chat.api.items("/v1/intake/pending") == []
    assert (score(chat)["wrong"], score(chat)["undone"]) == (0, 2)
    assert chat.api.cli_json("extract", "--undo", "small@2")["turns"] == 0
    assert "small@2" in chat.api.cli("extract", "--undo", "smal", exits=2).stderr


def test_undo_leaves_what_someone_has_acted_on(chat):
    chat.api.believe("user:maya", "location", "Boston")
    pinned = chat.tell("Denver", act="change")["belief_id"]
    chat.api.call("PATCH", f"/v1/assertions/{pinned}", {"pinned": True})
    chat.tell("tea", "likes"), chat.api.believe("user:maya", "likes", "tea")
    chat.api.believe("user:maya", "employer", "Quill")
    chat.tell("Quill", "employer", "end"), chat.api.believe("user:maya", "employer", "Ink")
    done = chat.api.cli_json("extract", "--undo", score(chat)["extractor"])
    left = [(belief["value"], belief["why"]) for belief in done["left"]]
    assert (done["kept"], left) == (2, [("tea", "acted_on"), ("Denver", "acted_on")])
    assert chat.values() == ["Denver", "tea", "Ink"]


def test_undone_turns_are_extracted_anew_and_match_nothing(chat):
    chat.tell("Denver")
    chat.api.cli("extract", "--undo", "small@2")
    assert chat.values() == [] and chat.api.get("/v1/status")["extractor"]["waiting"] == 0
    assert chat.api.cli_json("extract")["accepted"] == 1 and chat.values() == ["Denver"]
