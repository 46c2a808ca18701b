from urllib.parse import quote

import pytest

from ledger.wire.time import DAY

HANDBOOK = "# Deploys\nWe deploy on Tuesdays.\n# Holidays\nAsk Petra before you book.\n"
URL = "https://example.org/handbook"


def put(api, text=HANDBOOK, key="handbook", status=None, **fields):
    path = f"/v1/documents/{quote(key, safe='')}"
    return api.call("PUT", path, {"text": text, **fields}, status)


def passages(api):
    return {memory["content"]: memory["id"] for memory in api.items("/v1/memories")}


def recalled(api, query):
    return api.post("/v1/recall", {"query": query})["items"]


def test_a_back_end_that_names_a_user_recalls_the_teams_documents_too(api):
    put(api, visibility="public")
    for owner in ({"user_id": "ines"}, {"user_id": "odo", "visibility": "public"}, {}):
        api.post("/v1/memories", {"content": "We deploy by hand.", **owner})
    asked = {"query": "When do we deploy?", "user_id": "ines"}
    hits = api.post("/v1/recall", asked)["items"]
    assert {hit["memory"]["user_id"]: hit["content"] for hit in hits} == {
        None: "Deploys\n\nWe deploy on Tuesdays.",
        "ines": "We deploy by hand.",
    }
    used = [memory for memory in api.items("/v1/memories") if memory["access_count"]]
    assert [memory["user_id"] for memory in used] == ["ines"]


def test_a_users_turns_do_not_stand_under_the_heading_of_tenant_knowledge(api):
    put(api, visibility="public")
    ines = api.scoped("ines")
    ines.post("/v1/messages", {"messages": [{"role": "user", "content": "I deploy by hand."}]})
    text = ines.get("/v1/context", query="When do we deploy?", format="markdown")["text"]
    own, knowledge = text.split("## Knowledge")
    assert "by hand" in own and "Tuesdays" in knowledge


def test_a_teams_document_reaches_each_user_with_its_source(api):
    put(api.with_key(), title="Staff manual", url=URL, visibility="public")
    ines = api.with_key(user_id="ines")

    [hit] = recalled(ines, "When do we deploy?")
    assert hit["content"] == "Deploys\n\nWe deploy on Tuesdays."
    assert hit["memory"]["document"].items() >= {"key": "handbook", "url": URL}.items()
    assert len(recalled(ines, "staff manual")) == 2
    text = ines.get("/v1/context", query="When do we deploy?")["text"]
    assert f'source="Staff manual" url="{URL}"' in text and "Tuesdays" in text
    assert [listed["passages"] for listed in ines.items("/v1/documents")] == [2]

    ines.call("DELETE", "/v1/documents/handbook", status=404)
    put(ines, "Never deploy.")
    assert len(passages(ines)) == 3 and len(passages(api.with_key(user_id="odo"))) == 2


@pytest.mark.parametrize("owner", [{"visibility": "public"}, {"user_id": "ines"}])
def test_a_context_has_only_the_passages_that_its_query_leads_to(api, owner):
    api.post("/v1/memories", {"content": "Ines keeps bees.", "user_id": "ines"})
    put(api, **owner)
    unasked = api.get("/v1/context", user_id="ines")
    asked = api.get("/v1/context", user_id="ines", query="deploy")
    assert "bees" in unasked["text"] and "Tuesdays" not in unasked["text"]
    assert "Tuesdays" in asked["text"] and "Petra" not in asked["text"]
    assert unasked["omitted"] == asked["omitted"] == 0


def test_sending_it_again_replaces_only_what_changed_in_one_write(api):
    put(api)
    before, position = passages(api), api.position
    assert put(api)["unchanged"] == 2 and api.position == position

    change = put(api, HANDBOOK.replace("Tuesdays", "Fridays"))
    assert (change["added"], change["unchanged"], change["removed"]) == (1, 1, 1)
    [kept] = passages(api).items() & before.items()
    assert "Petra" in kept[0] and not recalled(api, "Tuesdays")
    written = api.get("/v1/events", after=position)["items"]
    assert len({event["recorded_at"] for event in written}) == 1
    assert put(api)["added"] == 1 and passages(api).keys() == before.keys()


def test_making_it_private_takes_it_from_everyone(api):
    put(api, visibility="public")
    put(api)
    assert passages(api.with_key(user_id="ines")) == {} and len(passages(api)) == 2


def test_a_deleted_document_is_gone_until_it_is_sent_again(api):
    put(api, user_id="ines")
    api.call("DELETE", "/v1/documents/handbook", status=404)
    assert api.call("DELETE", "/v1/documents/handbook?user_id=ines")["removed"] == 2
    assert api.items("/v1/documents") == [] and passages(api) == {}
    assert put(api, user_id="ines")["added"] == 2


def test_no_resend_brings_back_a_forgotten_or_erased_passage(api):
    put(api, HANDBOOK + "# Wax\nMelt it slowly.")
    _wax, holidays, deploys = passages(api).values()
    api.post("/v1/forget", {"id": holidays})
    api.post("/v1/erasures", {"id": deploys})
    change = put(api, HANDBOOK + "# Wax\nMelt it slowly.", title="Renamed")
    assert change["withheld"] == 2 and list(passages(api)) == ["Wax\n\nMelt it slowly."]


def test_a_passage_outlasts_consolidation(api, clock):
    put(api)
    clock.micros = api.ledger.clock() + 3000 * DAY
    assert api.post("/v1/consolidate")["deleted"] == 0 and len(passages(api)) == 2


def test_keys_are_kept_as_given_and_the_list_has_pages(api):
    keys = ["a/b.md", "a//b.md", "a/b.md/", "/a", "https://example.org/x?y=1#z", "50% é", "%41"]
    api.post("/v1/memories", {"content": "A note is no document."})
    for key in keys:
        assert put(api, key=key)["key"] == key
    assert api.call("PUT", "/v1/documents/a/b.md", {"text": HANDBOOK})["unchanged"] == 2
    assert [listed["key"] for listed in api.items("/v1/documents", limit=2)] == keys[::-1]


def test_secrets_are_masked_and_bad_texts_refused(api):
    assert put(api, "Use postgres://app:hunter2secret@db.example.org/shop")["masked"] == 1
    assert "hunter2" not in str(passages(api))
    assert put(api, " \n", status=422)["detail"] == "text: must not be blank"
    many = "".join(f"# {number}\n" for number in range(10_001))
    assert "10,000 passages" in put(api, many, status=422)["detail"]
    assert put(api, "Bees swarm in May. " * 5000 + "The end.")["added"] > 1
