"""Forgetting what the extractor drew from a turn."""

from tests.support.extractor import fact


def test_no_other_fact_or_held_proposal_quotes_a_forgotten_turn(chat):
    chat.api.believe("user:maya", "location", "Boston", pinned=True)
    text = "I have epilepsy and a dog, and we moved to Denver"
    moved = fact(text, "Denver", act="change", replaces="Boston")
    ill, dog, held = chat.say(
        text, fact(text, "epilepsy", "diagnosis"), fact(text, "dog", "pet"), moved
    )
    assert chat.belief(dog)["quote"] == text
    gone = chat.api.post("/v1/forget", {"id": ill["belief_id"]})
    assert gone["proposals"] == [held["id"]]
    assert chat.values() == ["Boston", "dog"] and not chat.belief(dog)["doubted"]
    assert "epilepsy" not in str(chat.api.items("/v1/assertions"))
    assert "epilepsy" not in chat.api.get("/v1/context", user_id="maya", query="dog")["text"]
