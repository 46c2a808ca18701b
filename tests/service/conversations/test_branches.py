"""What an edit or a regenerated answer leaves behind is marked, and nothing else is."""

import pytest

from tests.support.chats import add, chat, said

sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)

# Requests, then the abandoned turns.
STORIES = {
    "regenerate": (["U1 A1 U2 A2", "U1 A1 U2 A3"], "A2"),
    "edit": (["U1 A1 U2 A2 U3 A3", "U1 A1 U4"], "U2 A2 U3 A3"),
    "back to the first answer": (["U1 A1 U2 A2", "U1 A1 U2 A3 U3", "U1 A1 U2 A2 U4"], "A3 U3"),
    "late request": (["U1 A1 U2 A2 U3", "U1 A1 U2"], ""),
    "trimmed middle": (["U1 A1 U2 A2 U3", "U1 U3 A3"], ""),
    "another speaker in between": (["U1 A1 U2", "U3", "U1 A1 U2 A2"], ""),
}


def abandoned(api):
    return said(turn for turn in api.items("/v1/memories")[::-1] if turn["abandoned"])


@sqlite_only
@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("story", STORIES)
def test_the_turns_that_a_thread_goes_on_without_are_abandoned(api, story, ids):
    requests, expected = STORIES[story]
    for request in requests:
        add(api, [{**turn, "id": turn["content"]} if ids else turn for turn in chat(request)])
    assert abandoned(api) == said(chat(expected))


@sqlite_only
def test_chats_without_a_thread_abandon_nothing(api):
    for request in ("U1 A1 U2 A2", "U1 A1 U3 A3"):
        add(api, chat(request), thread=None)
    assert abandoned(api) == []


def test_an_abandoned_turn_is_outdated_and_its_facts_are_doubted_until_it_is_resumed(api):
    austria, australia = (
        [*chat("U1 A1"), {"role": "user", "content": f"Book a flight to {place}"}]
        for place in ("Austria", "Australia")
    )
    turn = add(api, austria)["items"][-1]
    fact = api.believe("user:maya", "flies_to", "Vienna", derived_from=[turn["id"]])

    def marks():
        lines = api.get("/v1/context", user_id="maya", query="flight")["text"].splitlines()
        hits = api.post("/v1/recall", {"query": "flight", "user_id": "maya"})["items"]
        return (
            ["Austria" in line for line in lines if "outdated" in line],
            [hit["id"] == turn["id"] for hit in hits if hit["outdated"]],
            api.get(f"/v1/assertions/{fact['id']}")["doubted"],
        )

    add(api, australia)
    assert marks() == ([True], [True], True)
    add(api, austria + chat("A2"))
    assert marks() == ([False], [False], False)
