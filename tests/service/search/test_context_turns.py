"""Which turns a context shows, how they read, and what keeps its room beside them."""

import pytest

from ledger.wire.context import turn_digest

INES = "user:ines"
PLEASANTRIES = ["Cheers, see you later!", "You're very welcome.", "ok cool", "Haha, fair enough."]


@pytest.fixture
def ines(api):
    return api.scoped("ines")


def chat(ines, thread, time, *texts):
    """The user and the assistant take turns."""
    messages = [
        {"role": ("user", "assistant")[place % 2], "content": text, "occurred_at": time}
        for place, text in enumerate(texts)
    ]
    ines.post("/v1/messages", {"thread": thread, "messages": messages})


def bury(ines):
    chat(ines, "idle", "2030-05-01T09:00:00Z", *PLEASANTRIES * 40)


def context(ines, **query):
    return ines.get("/v1/context", **query)


def test_a_history_that_fits_is_shown_whole_by_time_and_conversation(ines, clock):
    clock.set("2030-03-09")
    chat(ines, "b", "2030-03-02T09:00:00Z", "We moved to Denver", "Thanks!")
    chat(ines, "a", "2030-03-01T18:00:00Z", "Hi")
    chat(ines, "c", "2030-03-01T08:00:00Z", "I live in Austin", "Noted.")
    assert context(ines, query="Where do I live?")["relevant"].splitlines() == [
        '<relevant today="2030-03-09">',
        *["2030-03-01", "user: I live in Austin", "assistant: Noted.", "", "user: Hi"],
        *["2030-03-02", "user: We moved to Denver", "assistant: Thanks!"],
        "</relevant>",
    ]


def test_among_many_days_each_year_is_given_once(ines):
    for day in [f"2029-12-{day}" for day in range(24, 32)] + ["2030-01-01", "2030-02-03"]:
        chat(ines, day, f"{day}T09:00:00Z", "Ran 5 km")
    dates = context(ines)["relevant"].splitlines()[1:-1:2]
    assert dates[:2] + dates[-2:] == ["2029-12-24", "Dec 25", "2030-01-01", "Feb 3"]


def test_turns_have_their_times_where_conversations_overlap(ines):
    chat(ines, "a", "2030-03-01T09:00:00Z", "Book the 5th")
    chat(ines, "b", "2030-03-01T10:00:00Z", "Make it the 6th")
    chat(ines, "a", "2030-03-01T11:00:00Z", "Make it the 7th")
    assert context(ines)["relevant"].splitlines()[2:-1] == [
        *["09h00 user: Book the 5th", "11h00 user: Make it the 7th"],
        *["", "10h00 user: Make it the 6th"],
    ]


@pytest.mark.parametrize("query", [{}, {"query": "penicillin"}])
def test_small_talk_leaves_room_empty_and_a_short_answer_keeps_its_question(ines, query):
    bury(ines)
    asked = "Are you allergic to penicillin?"
    chat(ines, "a", "2030-06-01T09:00:00Z", "Hello!", asked, "Yes", "Thanks.", "Bye!")
    lines = context(ines, max_tokens=300, **query)["relevant"].splitlines()
    assert lines[1:-1] == ["2030-06-01", f"assistant: {asked}", "user: Yes"]


def test_an_old_statement_does_not_slip_into_room_that_a_later_one_could_not_use(ines):
    chat(ines, "a", "2030-03-01T09:00:00Z", "I live in Austin")
    chat(ines, "b", "2030-04-01T09:00:00Z", "We moved to Denver, " + "at long last, " * 12)
    chat(ines, "c", "2030-05-01T09:00:00Z", "I keep bees")
    text = context(ines, max_tokens=80)["text"]
    assert "bees" in text and "Austin" not in text


def test_the_users_facts_keep_their_room_beside_tenant_knowledge_and_a_long_chat(api, ines):
    ines.believe(INES, "plan", "Gold")
    ines.post("/v1/memories", {"content": "Is deaf: never offer a phone call"})
    bury(ines)
    pages = [f"Refund rule {number}. " + "A refund takes a while. " * 30 for number in range(30)]
    api.post(
        "/v1/memories/batch", {"items": [{"content": p, "visibility": "public"} for p in pages]}
    )
    text = context(ines, query="How do I get a refund?", max_tokens=400)["text"]
    own, knowledge = text.split('<knowledge about="general, not this user">')
    assert "Gold" in own and "Is deaf" in own and "Refund" in knowledge
    assert len(knowledge) <= 400


def test_standing_keeps_its_bytes_until_a_record_in_it_changes(ines, clock):
    for dose, since in ("20 mg", "2020-05-01"), ("10 mg", "2020-01-01"):
        ines.believe(INES, "took", dose, valid_from=since)
        ines.believe(INES, f"noted_{dose[:2]}", "so")
    ines.post("/v1/memories", {"content": "Be brief", "pinned": True})
    first = context(ines, max_tokens=500)
    lines = first["standing"].splitlines()
    older = next(place for place, line in enumerate(lines) if "10 mg" in line)
    assert "20 mg" in lines[older + 1] and "Be brief" in lines[1]

    clock.set("2040-01-01")
    bury(ines)
    later = context(ines, query="What did I take, 20 mg?", max_tokens=500)
    assert later["standing"] == first["standing"]
    assert later["standing"] + later["relevant"] in later["text"]
    ines.believe(INES, "location", "Ghent")
    assert "Ghent" in context(ines, max_tokens=500)["standing"]


def test_turns_that_the_prompt_has_give_their_room_to_others(ines):
    said = [f"My bee hive number {number} gave some honey this summer" for number in range(30)]
    for number, text in enumerate(said):
        chat(ines, f"t{number}", "2030-06-01T09:00:00Z", text)

    def shown(**query):
        text = context(ines, query="honey", max_tokens=200, **query)["text"]
        return {turn for turn in said if turn in text}

    first = shown()
    second = shown(without="-".join(map(turn_digest, first)))
    assert len(second) == len(first) > 5 and not first & second
    assert ines.get("/v1/context", 422, without="honey")["detail"].startswith("without")


def test_a_query_beside_a_long_history_counts_it_all_and_keeps_notes_and_the_latest_turn(api, ines):
    pinned = ines.post("/v1/memories", {"content": "Uses a wheelchair", "pinned": True})
    note = ines.post("/v1/memories", {"content": "Prefers aisle seats"})
    chat(ines, "late", "2030-06-01T09:00:00Z", "I sold my piano")
    chat(ines, "old", "2029-01-01T09:00:00Z", "My cat is called Odo", *PLEASANTRIES * 40)
    gone = ines.post("/v1/memories", {"content": "Was retracted"})
    ines.post(f"/v1/memories/{gone['id']}/retract", {})
    chat(api.scoped("una"), "other", "2030-07-01T09:00:00Z", "I own a yacht")
    shown = context(ines, query="What is my cat called?", max_tokens=400)
    assert {pinned["id"], note["id"]} <= set(shown["ids"])
    assert "Odo" in shown["text"] and "piano" in shown["text"] and "yacht" not in shown["text"]
    assert len(shown["ids"]) + shown["omitted"] == 164
