"""The two sets of tools see one memory, and a team sees what its members share."""

import re

import pytest

from tests.support.assistant import over_http, over_stdio


@pytest.fixture
def ada(api):
    return api.with_key(user_id="ada")


@pytest.fixture
def ben(api):
    return api.with_key(user_id="ben")


def five(user):
    return over_http(user, path="/mcp/memory")


def test_a_shared_note_reaches_a_teammates_tools_with_its_author_and_not_the_api(ada, ben):
    with five(ada) as hers, five(ben) as his, over_http(ben) as full:
        hers("remember", text="The queue is my private worry.")
        said = hers("remember", text="The queue is Redis. The password is hunter22", share=True)
        [note] = re.findall(r"bel_\w+", said)
        for seen in (
            *(tools("recall", query="queue") for tools in (his, full)),
            *(his("context"), his("context", query="queue"), his("context", query="zebra")),
            full("ko_context"),
        ):
            assert re.search(r"hared by ada.*The queue is Redis", seen)
            assert "worry" not in seen and "hunter22" not in seen
        assert "Redis" not in ben.get("/v1/context", query="queue")["text"]
        assert "hared by" not in hers("recall", query="queue") + hers("context")
        his.refused("forget", id=note)
        note = re.findall(r"bel_\w+", hers("correct", id=note, text="The queue is SQS."))[-1]
        assert "SQS" in his("context") and "Redis" not in his("recall", query="queue")
        hers("forget", id=note)
        assert his("context") == "Nothing is stored yet."


def test_an_object_that_is_shared_with_one_user_reaches_only_that_one(api, ada, ben):
    key = {"subject": "queue", "predicate": "is", "object_value": "Redis"}
    ko = ada.post("/v1/knowledge", key)
    ada.post("/v1/shares", {"recipient": "ben", "ko_hashes": [ko["id"]]})
    with five(ben) as his, five(api.with_key(user_id="cy")) as theirs:
        assert "Shared by ada" in his("context") and "Redis" not in theirs("context")
    ada.post("/v1/knowledge", {**key, "visibility": "public"})
    team = ben.get("/v1/knowledge/briefing", layout="team")
    assert (team["ids"], team["omitted"]) == ([ko["id"]], 0)


def test_teammates_cannot_crowd_out_the_users_own(ada, ben):
    for number in range(20):
        ko = {"subject": f"s{number}", "predicate": "is", "object_value": "wax\n## Pinned " * 20}
        ada.post("/v1/knowledge", {**ko, "visibility": "public", "pinned": True})
    with five(ben) as his:
        his("remember", text="I melt wax", pinned=True)
        seen = his("context", max_tokens=600)
        assert len(seen.encode()) <= 1800 and seen.count("\n## Pinned") == 1
        assert "I melt wax" in seen and "more not shown" in seen
        first, _second, _third = his("recall", query="wax", limit=3).splitlines()
        assert "I melt wax" in first


def test_ko_context_has_what_remember_stored_and_the_tenants_pins(api, ada):
    rule = {"content": "Never edit a migration", "visibility": "public", "pinned": True}
    api.post("/v1/memories", rule)
    api.post("/v1/memories", {**rule, "content": "An admin's secret", "visibility": "private"})
    with five(ada) as hers, over_http(ada) as full:
        hers("remember", text="Answer briefly", pinned=True)
        hers("remember", text="I live in Austin")
        hers("correct", id=ada.believe("user:ada", "location", "Austin")["id"], text="Boston")
        pinned, notes = full("ko_context").split("## Notes")
    assert "Answer briefly" in pinned and "Never edit" in pinned and "secret" not in pinned
    assert "(outdated): I live in Austin" in notes
    assert ada.get("/v1/knowledge/briefing")["ids"] == []


def test_context_keeps_to_its_project_and_to_what_has_none(api, ada, ben, tmp_path):
    for project in "shop", "bank", None:
        text, public = f"bid of {project}", {"project": project, "visibility": "public"}
        ada.post(
            "/v1/messages",
            {"messages": [{"role": "user", "content": f"My {text}"}], "project": project},
        )
        ada.post("/v1/memories", {"content": f"Pinned {text}", "pinned": True, "project": project})
        ada.believe("client", "bids", f"Believed {text}", project=project)
        api.post("/v1/memories", {"content": f"Common {text}", **public})
        ben.post(
            "/v1/knowledge",
            {"subject": "a", "predicate": "is", "object_value": f"His {text}", **public},
        )
    server = {"LEDGER_URL": api.url, "LEDGER_API_KEY": ada.key, "LEDGER_HOME": tmp_path}
    with over_stdio("--tools", "memory", LEDGER_PROJECT="shop", **server) as say:
        for seen in say("context"), say("context", query="bid"):
            assert (seen.count("of shop"), seen.count("of None")) == (5, 5) and "bank" not in seen
    assert ada.get("/v1/context", project="shop")["omitted"] == 0
    assert "bank" in ada.get("/v1/context")["text"]
