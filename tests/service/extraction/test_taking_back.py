"""A turn that is taken back leaves memory as if it had not been said."""

from tests.support.extractor import fact, proposing


def take_back(chat, record_id, status=None):
    return chat.api.post("/v1/forget", {"id": record_id, "take_back": True}, status)


def test_what_it_replaced_or_repeated_stands_and_so_do_the_other_turns_facts(chat):
    first = "I live in Boston and love tea"
    chat.say(first, fact(first, "Boston"), fact(first, "tea", "likes"), thread="earlier")
    other, text = "I love jazz", "I moved to Denver and still love tea"
    moved = fact(text, "Denver", act="change")
    proposed = [fact(other, "jazz", "likes"), moved, fact(text, "tea", "likes")]
    chat.model.answer = lambda _call: proposing(*proposed, fact(text, "ink", "likes"))
    added = chat.add(other, text)
    _jazz, denver, _tea, held = added["facts"]
    turn = added["items"][1]["id"]

    gone = take_back(chat, turn)

    assert (gone["memories"], gone["facts"]) == ([turn], [denver["belief_id"]])
    assert gone["proposals"] == [held["id"]]
    beliefs = chat.api.items("/v1/assertions", subject="user:maya")
    assert sorted(belief["value"] for belief in beliefs) == ["Boston", "jazz", "tea"]
    assert not any(belief["doubted"] or belief["contested"] for belief in beliefs)
    assert len(chat.api.items("/v1/memories", user_id="maya")) == 2
    assert not any(take_back(chat, turn).values())
    assert chat.say(text + "!", moved)[0]["status"] == "accepted"


def test_a_pinned_fact_is_kept_and_only_a_memory_can_be_taken_back(chat):
    turn = chat.add("I cannot eat sesame")["items"][0]["id"]
    pinned = chat.api.believe("user:maya", "allergy", "sesame", derived_from=[turn], pinned=True)
    take_back(chat, pinned["id"], 422)
    assert take_back(chat, turn)["kept"] == [pinned["id"]]
    assert chat.values() == ["sesame"]
