"""However an agent sends its history, no turn is lost, and few are doubled."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.store.db.sqlite import SqliteConnection
from tests.support.chats import add, chat, history, said, thread

sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)

# Requests, then the thread. See `chat` for the notation.
STORIES = {
    "whole history": (["U1 A1", "U1 A1 U2", "U1 A1 U2 A2", "U1 A1 U2 A2"], "U1 A1 U2 A2"),
    "window": (["U1 A1 U2", "A1 U2 A2", "U2 A2 U3", "U3 A3"], "U1 A1 U2 A2 U3 A3"),
    "only new": (["U1", "A1", "U2 A2"], "U1 A1 U2 A2"),
    "said again": (["U1", "U1", "U1"], "U1 U1 U1"),
    "said and answered again": (["U1 A1 A2", "U1 A1 A2", "U1 A3"], "U1 A1 A2 U1 A1 A2 U1 A3"),
    "late request": (["U1 A1 U2 A2 U3 A3", "U1 A1 U2", "A1 U2 A2"], "U1 A1 U2 A2 U3 A3"),
    "regenerate": (
        ["U1 A1 U2 A2", "U1 A1 U2 A3", "U1 A1 U2 A3 U3", "U1 A1 U2 A2 U4"],
        "U1 A1 U2 A2 A3 U3 U4",
    ),
    "regenerate in a window": (["U1 A1 U2 A2", "A1 U2 A3", "U2 A3 U3"], "U1 A1 U2 A2 A3 U3"),
    "a window of one exchange over and over": (
        ["yes A1", "yes A1 yes A1", "yes A1 yes A1"],
        "yes A1 yes A1 yes A1",
    ),
    "the same two turns, from an agent that resends none": (
        ["U1 A1 yes A2", "U2 A3", "A1 yes A4"],
        "U1 A1 yes A2 U2 A3 A1 yes A4",
    ),
    "edit": (["U1 A1 U2 A2", "U1 A1 U3", "U1 A1 U3 A3"], "U1 A1 U2 A2 U3 A3"),
    "edit of the first turn": (["U1 A1", "U2", "U2 A2 U3"], "U1 A1 U2 A2 U3"),
    "edit to an answer given later": (["U1 A1 U2 A2 yes A3 U4", "U1 A1 yes"], None),
    "trimmed middle": (["U1 A1 U2 A2 U3", "U1 U3 A3"], "U1 A1 U2 A2 U3 A3"),
    "yes, alone": (["U1 A1", "yes", "A2", "yes", "yes"], "U1 A1 yes A2 yes yes"),
    "yes, with a reply": (["yes A1", "yes A2", "yes A3"], "yes A1 yes A2 yes A3"),
    "yes, with the same reply": (
        ["U1 A1", "yes A2", "U2 A3", "yes A2"],
        "U1 A1 yes A2 U2 A3 yes A2",
    ),
    "yes, in a history": (["A1 yes", "A1 yes A1 yes", "A1 yes A1 yes A1"], "A1 yes A1 yes A1"),
    "yes, in a window": (["U1 A1 yes A1", "A1 yes"], "U1 A1 yes A1 yes"),
    "yes, as at the start": (["yes A1 U2 A2", "yes A3"], "yes A1 U2 A2 yes A3"),
    "short opening": (["hi", "hi A1", "hi A1 yes"], "hi A1 yes"),
    "a question asked again": (["U1 A1", "U2 A2", "U1 A3"], "U1 A1 U2 A2 U1 A3"),
    "only new, with an unanswered turn said again": (
        ["U1 A1", "U2 A2", "U3", "U3 A3"],
        "U1 A1 U2 A2 U3 U3 A3",
    ),
    "only new, in batches": (
        ["U1 A1 U2 A2", "U3 A3 yes A4", "yes A4 U5 A5"],
        "U1 A1 U2 A2 U3 A3 yes A4 yes A4 U5 A5",
    ),
    "only new, then the whole history": (
        ["U1 A1", "U2 A2", "U1 A1 U2 A2 U3"],
        "U1 A1 U2 A2 U3",
    ),
    "each question, then its exchange": (["U1", "U1 A1", "U2", "U2 A2"], "U1 A1 U2 A2"),
    "only the start is a resend": (["U1 A1", "U2 U1 A1"], "U1 A1 U2 U1 A1"),
}


@sqlite_only
@pytest.mark.parametrize("story", STORIES)
def test_without_ids(api, story):
    requests, expected = STORIES[story]
    for request in requests:
        add(api, chat(request))
    assert thread(api) == said(chat(expected or f"{requests[0]} yes"))


@pytest.mark.parametrize("window", [4, 7, 1000])
@pytest.mark.parametrize("ids", [False, True])
def test_a_long_chat_with_regenerations_and_edits_has_each_turn_once(api, window, ids):
    rng, kept, ever = random.Random(window), chat("U0"), chat("U0")
    add(api, kept)
    for number in range(1, 60):
        if len(kept) > 2 and rng.random() < 0.25:
            del kept[-rng.choice([1, 2]) :]
            word = f"{'UA'[len(kept) % 2]}{number}"
        else:
            word = f"A{number}" if len(kept) % 2 else rng.choice(["yes", f"U{number}"])
        kept += [{**chat(word)[0], **({"id": f"m{number}"} if ids else {})}]
        ever.append(kept[-1])
        assert said(add(api, kept[-window:])["items"]) == said(kept[-1:]), number
    assert thread(api) == said(ever)


def test_an_id_is_skipped_wherever_it_stands_and_other_text_replaces_it_in_its_place(api):
    first = [{**one, "id": str(n)} for n, one in enumerate(chat("U1 A1 yes A2 yes"))]
    old = add(api, first)["items"][0]
    assert add(api, first[::-1], status=200)["skipped"] == 5
    edited = {**chat("U9")[0], "id": "0"}
    [new] = add(api, [edited, *first[1:]])["items"]
    assert api.get(f"/v1/memories/{old['id']}")["status"] == "retracted"
    assert (new["occurred_at"], new["first_position"]) == (old["occurred_at"], old["position"])
    assert thread(api, limit=1) == thread(api) == said(chat("U9 A1 yes A2 yes"))
    assert add(api, [edited])["items"] == []
    add(api, first)
    assert thread(api) == said(first)


@sqlite_only
def test_messages_may_gain_lose_or_mix_ids(api):
    bare = chat("U1 A1 yes A2")
    mixed = [{**one, "id": one["content"]} if one["role"] == "assistant" else one for one in bare]
    named = [{"id": "u" + one["content"], **one} for one in mixed]
    assert [len(add(api, one)["items"]) for one in (mixed[:2], mixed, bare, named)] == [2, 2, 0, 0]


@sqlite_only
@pytest.mark.parametrize("whole", [True, False])
def test_an_id_that_every_reply_has_replaces_no_turn(api, whole):
    turns = chat("U1 A1 U2 A2 U3 A2 U4 A3")
    turns[1::2] = [{**reply, "id": "fake"} for reply in turns[1::2]]
    for end in (2, 4, 6, 8):
        add(api, turns[0 if whole else end - 2 : end])
    assert thread(api) == said(turns)


@sqlite_only
def test_a_time_tells_a_resent_yes_from_a_new_one(api):
    days = ["2025-01-01", "2025-01-01", "2025-01-02"]
    added = [add(api, [{**chat("yes")[0], "occurred_at": day}])["skipped"] for day in days]
    assert added == [0, 1, 0]


@pytest.mark.parametrize("erased", [False, True])
def test_words_said_at_another_time_are_another_turn(api, erased):
    days = [f"2026-06-0{day}T08:00:00Z" for day in (1, 2, 3)]
    visits = [[{**turn, "occurred_at": day} for turn in chat("U1 A1 U2 A2")] for day in days]
    add(api, visits[0])
    if erased:
        api.post("/v1/erasures", {"user_id": "maya"})
    assert [len(add(api, visit)["items"]) for visit in visits * 2] == [0, 4, 4, 0, 0, 0]


def test_a_dated_turn_is_known_among_many_with_its_words(api):
    diary = [{**chat("U1")[0], "occurred_at": f"{year}-06-01"} for year in range(1950, 2020)]
    add(api, diary)
    assert add(api, diary[5:6])["items"] == []


@sqlite_only
def test_a_date_that_a_whole_chat_shares_loses_no_turn(api):
    turns = [{**turn, "occurred_at": "2026-06-01"} for turn in chat("yes A1 U2 A2 yes A1")]
    for turn in turns:
        add(api, [turn])
    assert thread(api) == said(turns)


@sqlite_only
def test_without_a_thread_a_resend_is_known_but_an_id_replaces_nothing(api):
    for request in ("U1 A1", "U1 A1", "U2 A2"):
        add(api, [{**one, "id": one["role"]} for one in chat(request)], thread=None)
    add(api, chat("U2 A2 U3"), thread=None)
    assert said(api.items("/v1/memories")[::-1]) == said(chat("U1 A1 U2 A2 U3"))


def test_threads_users_and_agents_do_not_share_turns(api):
    turns = [{**one, "id": one["role"]} for one in chat("U1 A1")]
    for other in ({}, {"thread": "t2"}, {"user_id": "odo"}, {"agent_id": "scout"}):
        assert add(api, turns, **other)["skipped"] == 0
    assert add(api, turns, agent_id="scout", shared=True)["skipped"] == 2


def test_in_a_group_chat_the_same_words_and_ids_from_two_people_are_two_turns(api):
    turns = [{**chat("U1")[0], "user_id": user, "id": "1"} for user in ("ana", "bo")]
    turns += [*chat("A1"), *({**chat("yes")[0], "user_id": user} for user in ("ana", "bo"))]
    for end in range(1, 6):
        assert len(add(api, turns[:end], user_id=None)["items"]) == 1
    owners = [one["user_id"] for one in api.items("/v1/messages", thread="t", all_users=True)]
    assert owners == ["ana", "bo", None, "ana", "bo"]
    assert thread(api.scoped("bo")) == said(chat("U1 yes"))
    api.post("/v1/erasures", {"user_id": "ana"})
    assert said(add(api, turns + chat("A2"), user_id=None)["items"]) == said(chat("A2"))


def test_concurrent_resends_add_each_turn_once(api):
    turns = history(24)
    ends = random.Random(1).sample([*range(3, 25)] * 2, 44)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda end: add(api, turns[:end]), ends))
    assert thread(api) == said(turns)


def give_up(api, how, memory):
    if how == "retract":
        api.post(f"/v1/memories/{memory['id']}/retract")
    else:
        # Its reply is kept, so that both ways give up the same turns.
        others = [turn["id"] for turn in api.items("/v1/memories") if turn["id"] != memory["id"]]
        api.post("/v1/erasures", {"id": memory["id"], "keep": others})


@pytest.mark.parametrize("how", ["retract", "erase"])
@pytest.mark.parametrize("ids", [False, True])
def test_a_resend_brings_back_nothing_that_was_given_up(api, how, ids):
    turns = [{**one, "id": str(n)} if ids else one for n, one in enumerate(history(8))]
    items = add(api, turns[:7])["items"]
    for place in (0, 3, 6):
        give_up(api, how, items[place])
    api.cli("rebuild", "conversations")
    for request in (turns[:7], turns[3:7], turns[3:5], turns[:2], turns):
        add(api, request)
    if ids or how == "erase":
        for place in (0, 3, 6):
            add(api, [turns[place]])
    assert thread(api) == said(turns[place] for place in (1, 2, 4, 5, 7))


@sqlite_only
@pytest.mark.parametrize(
    ("how", "mark"),
    [
        ("retract", {}),
        ("retract", {"occurred_at": "2026-06-01"}),
        ("erase", {"occurred_at": "2026-06-01"}),
        ("erase", {"id": "new"}),
    ],
)
def test_words_that_were_given_up_can_be_said_again(api, how, mark):
    for name, again in enumerate(["U1", "U1 A2", "U1 A2 U2 A3", "U2 A2 U1 A3"]):
        give_up(api, how, add(api, chat("U1 A1"), thread=str(name))["items"][0])
        turns = [turn | mark if [turn] == chat("U1") else turn for turn in chat(again)]
        assert said(add(api, turns, thread=str(name))["items"]) == said(turns)


@sqlite_only
def test_a_time_after_a_turn_was_stored_makes_its_words_another_turn(api, clock):
    add(api, chat("U1"))
    later = [{**turn, "occurred_at": "2200-01-01"} for turn in chat("U1 A1")]
    assert add(api, later)["skipped"] == 0


@sqlite_only
@pytest.mark.parametrize("how", ["retract", "erase"])
def test_nor_does_an_edit_before_it_but_the_user_may_say_it_again(api, how):
    give_up(api, how, add(api, chat("U1 A1 U2 A2 U3 A3"))["items"][4])
    for request in ("U1 A1 U4 A2 U3 A3", "U1 A1 U4 A2 U3 A3 U5"):
        add(api, chat(request))
    assert thread(api) == said(chat("U1 A1 U2 A2 A3 U4 A2 A3 U5"))
    again = chat("U1 A1 U2 A2 U3 A3 U3")
    assert said(add(api, again)["items"]) == said(again[-1:])


@sqlite_only
@pytest.mark.parametrize("how", ["retract", "erase"])
def test_a_turn_that_was_given_up_can_be_edited_but_not_back(api, how):
    old, new = ({**one, "id": "m"} for one in chat("U1 U2"))
    give_up(api, how, add(api, [old])["items"][0])
    assert [add(api, [one])["skipped"] for one in (new, old)] == [0, 1]


def test_a_resend_brings_back_nothing_of_an_erased_user(api):
    add(api, history(6))
    api.post("/v1/erasures", {"user_id": "maya"})
    assert said(add(api, history(7))["items"]) == said(history(7)[6:])


def test_a_resend_brings_back_nothing_that_was_consolidated(api, clock):
    add(api, history(12))
    clock.advance(days=400)
    api.post("/v1/consolidate")
    assert not set(thread(api)) & set(said(history(12)))
    assert said(add(api, history(13))["items"]) == said(history(13)[12:])


def test_a_log_moved_to_another_ledger_knows_its_turns_and_steps_over_erased_ones(
    api, site, tmp_path
):
    items = add(api, history(6))["items"]
    for place in (0, 3):
        give_up(api, "erase", items[place])
    (tmp_path / "log").write_bytes(api.cli("export").stdout_bytes)
    other = site.tenant()
    other.cli("import", tmp_path / "log")
    assert said(add(other, history(7))["items"]) == said(history(7)[6:])


@sqlite_only
def test_a_turn_far_behind_abandoned_branches_is_still_known(api):
    turns = history(600)
    add(api, turns)
    branch = turns[:2] + chat("U900 A900")
    assert len(add(api, branch + history(900)[600:])["items"]) == 302
    assert said(add(api, branch + chat("U901"))["items"]) == said(chat("U901"))
    assert add(api, turns[100:110])["items"] == []


@sqlite_only
def test_the_rows_read_follow_the_request_and_not_the_thread(api, monkeypatch):
    read, execute = [], SqliteConnection.execute

    def counted(connection, sql, *parameters):
        rows = execute(connection, sql, *parameters)
        read.extend(rows if " turns" in sql else ())
        return rows

    turns = [one for n in range(1500) for one in chat(f"yes A{n}")]
    add(api, turns[:-1])
    monkeypatch.setattr(SqliteConnection, "execute", counted)
    assert len(add(api, turns[-10:])["items"]) == 1
    assert 0 < len(read) < 500
