"""Secrets in messages: at each door, and in turns that were stored in the clear."""

import json
from contextlib import contextmanager

from tests.support.secrets import PRIVATE_KEY

SAID = [
    {"role": "user", "content": "I keep bees. My password is Tr0ub4dor&3xyz"},
    {"role": "assistant", "content": [{"type": "text", "text": "Card 4111 1111 1111 1111, then?"}]},
    {"role": "user", "content": f"No, use this:\n{PRIVATE_KEY}"},
]
MASKED = ["I keep bees. My password is [masked]", "Card [masked], then?", "No, use this:\n[masked]"]


def add(api, messages=SAID):
    return api.post("/v1/messages", {"messages": messages, "user_id": "ada", "thread": "t"})


def contents(records):
    return [record["content"] for record in records]


def has_a_secret(value):
    return any(part in str(value) for part in ("Tr0ub4dor", "4111 1111", "MIIEow"))


@contextmanager
def masking_off(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(vars(site.ledger.settings), "mask_secrets", False)
        yield


def test_secrets_are_masked_and_counted_before_a_turn_is_stored(api):
    added = add(api)
    assert (contents(added["items"]), added["masked"]) == (MASKED, 3)
    assert not has_a_secret(api.get("/v1/events"))
    assert add(api)["items"] == []


def test_a_secret_is_masked_whole_where_a_long_turn_is_split(api):
    text = "bee " * (16 * 1024 - 10) + PRIVATE_KEY
    added = add(api, [{"role": "user", "content": text}])
    assert "".join(contents(added["items"])) == text.replace(PRIVATE_KEY, "[masked]")


def test_an_imported_chat_is_masked(api, tmp_path):
    said = {"uuid": "m", "sender": "human", "text": SAID[0]["content"]}
    chat = {"uuid": "c", "name": "Bees", "chat_messages": [said]}
    (tmp_path / "conversations.json").write_text(json.dumps([chat]))
    api.cli("import", tmp_path / "conversations.json", "--user", "ada")
    assert contents(api.items("/v1/memories")) == MASKED[:1]


def test_turns_stored_in_the_clear_neither_double_nor_reach_a_prompt(api, site, monkeypatch):
    with masking_off(site, monkeypatch):
        added = add(api)
        assert added["masked"] == 0 and has_a_secret(api.get("/v1/context", user_id="ada"))
    more = [{"role": "assistant", "content": "Done"}, {"role": "user", "content": "Thanks"}]
    assert contents(add(api, SAID + more)["items"]) == ["Done", "Thanks"]
    shown = [
        api.get("/v1/context", user_id="ada"),
        api.get("/v1/context", user_id="ada", query="bees"),
        api.post("/v1/recall", {"query": "bees", "user_id": "ada"}),
        api.get("/v1/messages", user_id="ada", thread="t"),
    ]
    assert all(MASKED[0] in str(reply) for reply in shown) and not has_a_secret(shown)
    assert api.get(f"/v1/memories/{added['items'][0]['id']}")["content"] == SAID[0]["content"]


def test_an_erased_turn_that_was_in_the_clear_does_not_come_back(api, site, monkeypatch):
    with masking_off(site, monkeypatch):
        add(api)
    api.post("/v1/erasures", {"user_id": "ada"})
    assert add(api)["items"] == []
