"""A message with many versions is not read whole, and is judged as if it were."""

import random

import pytest

from ledger.projections.conversations import conversations
from ledger.projections.conversations.turn_lists import FEW_VERSIONS
from tests.support.chats import add, chat, said, thread
from tests.support.site import Site

MANY = 2 * FEW_VERSIONS + 8


@pytest.fixture
def small_parts(new_database):
    with new_database() as place, Site(*place, embedder="none", max_text_bytes=32) as site:
        yield site.tenant()


def edit(api, text, **options):
    return add(api, [{"role": "user", "content": text, "id": "m"}], **options)["items"]


def test_a_user_can_go_back_to_an_early_text_unless_it_was_forgotten(api):
    first, _second, third = (edit(api, f"draft {number}")[0] for number in range(3))
    add(api, chat("A1"))
    api.post(f"/v1/memories/{third['id']}/retract", {})
    for number in range(3, MANY):
        [latest] = edit(api, f"draft {number}")
    assert edit(api, latest["content"]) == edit(api, "draft 2") == []
    [back] = edit(api, "draft 1")
    assert back["first_position"] == first["position"]
    assert thread(api) == ["draft 1", *said(chat("A1"))]


def test_no_version_of_an_erased_message_comes_back(api):
    for number in range(MANY):
        [latest] = edit(api, f"draft {number}")
    api.post("/v1/erasures", {"id": latest["id"]})
    assert edit(api, "draft 1") == edit(api, latest["content"]) == []
    assert said(edit(api, "something new")) == thread(api) == ["something new"]


def test_the_version_that_is_replaced_goes_in_all_its_parts(small_parts):
    api = small_parts
    for number in range(MANY):
        edit(api, f"draft {number}")
    assert len(edit(api, "many words " * 200)) > MANY
    [short] = edit(api, "draft 0")
    assert thread(api) == [short["content"]]


def test_random_edits_and_resends_end_as_when_every_version_is_read(api, monkeypatch):
    def play(name):
        chance, outcomes = random.Random(5), []
        for step in range(2 * MANY):
            message = {"role": "user", "content": f"draft number {chance.randrange(MANY)} of it"}
            messages = [message | {"id": "m"}] if step % 5 else [message, *chat(f"A{step}")]
            items = add(api, messages, thread=name, user_id=name)["items"]
            outcomes.append(said(items))
            if items and step % 7 == 6:
                api.post(f"/v1/memories/{items[0]['id']}/retract", {})
        return outcomes

    bounded = play("bounded")
    monkeypatch.setattr(conversations, "FEW_VERSIONS", 10_000)
    for lists in conversations.LIVE, conversations.ERASED:
        monkeypatch.setattr(lists, "start", lists.whole)
    assert bounded == play("whole")
    assert [] in bounded[MANY:] and sum(map(bool, bounded)) > MANY
