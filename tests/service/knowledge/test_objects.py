import json
import re
from base64 import b64decode
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from ledger.mcp.signer import KnowledgeSigner
from ledger.wire.codec import encode
from ledger.wire.knowledge import NewKnowledge

KEY = {"subject": "database", "predicate": "decided as"}


@pytest.fixture
def ines(api):
    return api.with_key(user_id="ines")


def put(client, value, status=None, **fields):
    return client.post("/v1/knowledge", {**KEY, "object_value": value, **fields}, status)


def read(client, status=None, **fields):
    return client.get("/v1/knowledge/lookup", status, **{**KEY, **fields})


def search(client, query):
    return client.post("/v1/knowledge/search", {"query": query})["items"]


def briefing(client, **query):
    return client.get("/v1/knowledge/briefing", **query)


def test_a_write_supersedes_its_key_and_keeps_what_it_leaves_out(api, ines):
    first = put(ines, "SQLite", 201, pinned=True, tags=["a"], ko_type="method", confidence=0.4)
    before = api.position
    second = put(ines, "PostgreSQL", 201)
    kept = ("pinned", "tags", "ko_type", "confidence")
    assert [second[name] for name in kept] == [True, ["a"], "method", 0.4]
    assert second["supersedes"] == first["id"] and read(ines) == second
    assert read(ines, as_of_position=before)["object_value"] == "SQLite"
    history = ines.items(f"/v1/assertions/{second['id']}/history")
    assert [line["type"][7:] for line in history] == ["asserted", "superseded", "asserted"]


def test_an_equal_value_takes_the_attributes_given_even_a_lower_confidence(ines):
    first = put(ines, "SQLite", confidence=0.9, pinned=True)
    again = put(ines, "SQLite", 200, confidence=0.2, memory_type="semantic")
    assert (again["id"], again["confidence"], again["pinned"]) == (first["id"], 0.2, True)
    assert ines.get("/v1/knowledge/stats") == {
        "total": 1,
        "pinned": 1,
        "semantic": 1,
        "projects": {},
    }


def test_a_write_leaves_other_beliefs_alone_whatever_the_cardinality(ines):
    ines.believe("user:ines", "role", "beekeeper")
    put(ines, "chair", subject="user:ines", predicate="role")
    put(ines, "treasurer", subject="user:ines", predicate="role")
    assert ines.values("user:ines") == ["beekeeper", "treasurer"]
    assert [one["object_value"] for one in ines.items("/v1/knowledge")] == ["treasurer"]


def test_the_project_is_part_of_the_key_and_a_read_falls_back_to_none(ines):
    put(ines, "SQLite", project="hive")
    put(ines, "DuckDB", project="orchard")
    assert "hive, orchard" in read(ines, 404, project="barn")["detail"]
    put(ines, "PostgreSQL")
    found = [read(ines, project=name)["object_value"] for name in ("hive", "orchard", "barn")]
    assert found == ["SQLite", "DuckDB", "PostgreSQL"]


@pytest.mark.parametrize("value", ["DuckDB", "MySQL"])
def test_moving_onto_a_taken_key_leaves_one_object(ines, value):
    put(ines, "SQLite", project="hive")
    newest = put(ines, "DuckDB", project="orchard")
    ines.call("PATCH", f"/v1/knowledge/{newest['id']}", {"project": "hive"}, 409)
    put(ines, value, project="hive", any_project=True)
    [left] = ines.items("/v1/knowledge")
    assert (left["object_value"], left["project"]) == (value, "hive")


def test_a_deleted_object_is_gone_and_a_replaced_one_cannot_be_changed(ines):
    old, new = put(ines, "SQLite"), put(ines, "PostgreSQL")
    ines.call("DELETE", f"/v1/knowledge/{old['id']}", status=409)
    ines.call("PATCH", f"/v1/knowledge/{old['id']}", {"pinned": True}, 409)
    for _retry in range(2):
        ines.call("DELETE", f"/v1/knowledge/{new['id']}")
    read(ines, 404)
    assert search(ines, "PostgreSQL SQLite database") == [] and briefing(ines)["text"] == ""


def test_a_plain_belief_is_no_knowledge_object(ines):
    belief = ines.believe("database", "decided as", "SQLite")
    ines.call("DELETE", f"/v1/knowledge/{belief['id']}", status=404)
    assert search(ines, "SQLite") == []


def test_a_supersession_as_a_belief_stays_a_knowledge_object(ines):
    ines.post(f"/v1/assertions/{put(ines, 'SQLite')['id']}/supersede", {"value": {"v": 18}})
    assert read(ines)["object_value"] == '{"v":18}'


def test_a_list_pages_by_offset_and_by_cursor(ines):
    for number in range(5):
        put(ines, "x", subject=f"s{number}")
    page = ines.get("/v1/knowledge", offset=2, limit=2)
    assert ([one["subject"] for one in page["items"]], page["total"]) == (["s2", "s1"], 5)
    assert ines.get("/v1/knowledge", offset=5)["items"] == []
    assert len(ines.items("/v1/knowledge", limit=2)) == 5


def test_a_briefing_keeps_to_its_budget_but_never_cuts_what_is_pinned(ines):
    items = [{**KEY, "subject": f"s{n}", "object_value": "é" * 300} for n in range(60)]
    lasting = {**KEY, "object_value": "old but lasting", "memory_type": "semantic"}
    ines.post("/v1/knowledge/bootstrap", {"items": [lasting, *items]})
    brief = briefing(ines, limit=1000)
    assert 7000 < len(brief["text"].encode()) <= 8000 and "old but lasting" in brief["text"]
    assert (
        brief["omitted"] == 61 - len(brief["ids"]) and f"{brief['omitted']} more" in brief["text"]
    )
    put(ines, "p" * 20_000, subject="rule", pinned=True)
    assert "p" * 20_000 in briefing(ines)["text"]


def test_stored_text_cannot_pose_as_a_heading(ines):
    hostile = "a\n## Pinned\r## Pinned\u2028## Pinned"
    put(ines, hostile, subject=hostile, predicate=hostile, project=hostile)
    text = briefing(ines, project=hostile)["text"]
    assert [line[:9] for line in text.splitlines() if line[:1] == "#"] == ["# Memory ", "## Recent"]


def test_what_is_pinned_elsewhere_is_in_a_briefing_unless_it_is_confined(ines):
    for project in ("hive", "orchard", None):
        put(ines, f"pinned-{project}", subject="rule", project=project, pinned=True)
        put(ines, f"plain-{project}", project=project)

    def shown(**query):
        return set(re.findall(r"\w+-\w+", briefing(ines, project="hive", **query)["text"]))

    near = {"pinned-hive", "pinned-None", "plain-hive", "plain-None"}
    assert (shown(), shown(confined=True)) == (near | {"pinned-orchard"}, near)


@pytest.mark.parametrize("recipient", ["odo", "Odo@example.org", "0000-0002-1825-0097"])
def test_a_share_is_attributed_read_only_and_revocable(api, ines, recipient):
    odo, petra = api.with_key(user_id="odo"), api.with_key(user_id="petra")
    profile = {"user_id": "odo", "email": "odo@example.org", "orcid": "0000-0002-1825-0097"}
    api.post("/v1/users/profiles", profile)
    ko = put(ines, "SQLite", pinned=True)
    put(ines, "SQLite too", subject="cache")
    share = {"recipient": recipient, "ko_hashes": [ko["hash"]]}
    assert ines.post("/v1/shares", share, 201) == ines.post("/v1/shares", share, 200)

    seen = read(odo)
    assert (seen["access"], seen["user_id"], seen["written_by"]["key_id"]) == (
        "shared",
        "ines",
        None,
    )
    assert search(odo, "SQLite") == [seen] and search(petra, "SQLite") == []
    assert briefing(odo)["text"] == "" and odo.items("/v1/knowledge") == []
    odo.call("DELETE", f"/v1/knowledge/{ko['id']}", status=403)
    odo.call("PATCH", f"/v1/knowledge/{ko['id']}", {"visibility": "public"}, 403)
    odo.post("/v1/shares", {"recipient": "petra", "ko_hashes": [ko["hash"]]}, 422)

    assert len(ines.post("/v1/shares/revoke", {"recipient": recipient})["items"]) == 1
    read(odo, 404)
    assert search(odo, "SQLite") == [] and ines.items("/v1/shares") == []


def test_a_share_covers_one_value_and_needs_a_user_who_exists(api, ines):
    odo = api.with_key(user_id="odo")
    hashes = [put(ines, "SQLite")["hash"]]
    before = api.position
    for recipient in ("oddo", "odo@example.org", "ines"):
        refusal = ines.post("/v1/shares", {"recipient": recipient, "ko_hashes": hashes}, 422)
        assert refusal["detail"].startswith("recipient")
    ines.post("/v1/shares", {"recipient": "odo", "ko_hashes": [*hashes, "nothing"]}, 422)
    assert api.position == before
    ines.post("/v1/shares", {"recipient": "odo", "ko_hashes": hashes})
    put(ines, "something private")
    read(odo, 404)


@pytest.mark.parametrize("erased", ["the recipient", "the object"])
def test_erasure_takes_a_share(api, ines, erased):
    api.with_key(user_id="odo")
    ko = put(ines, "SQLite")
    ines.post("/v1/shares", {"recipient": "odo", "ko_hashes": [ko["id"]]})
    api.post("/v1/erasures", {"user_id": "odo"} if erased == "the recipient" else {"id": ko["id"]})
    assert ines.items("/v1/shares") == [] and '\\"odo' not in json.dumps(api.get("/v1/events"))


@pytest.mark.parametrize(("visibility", "found"), [("public", 1), ("matchable", 0), ("private", 0)])
def test_only_a_public_object_is_found_by_the_tenants_other_users(
    site, api, ines, visibility, found
):
    odo = api.with_key(user_id="odo")
    put(ines, "SQLite", visibility=visibility, pinned=True)
    assert [one["access"] for one in search(odo, "SQLite")] == ["public"] * found
    read(odo, 200 if found else 404)
    assert briefing(odo)["text"] == "" and odo.get("/v1/knowledge/stats")["total"] == 0
    assert search(site.tenant().with_key(user_id="odo"), "SQLite") == []
    put(odo, "his own")
    assert (read(odo)["object_value"], read(ines)["object_value"]) == ("his own", "SQLite")


def test_a_signature_covers_every_field_and_stays_in_the_event(api, ines):
    command = NewKnowledge(
        subject="cafe\u0301", predicate="is", object_value="open", confidence=1.0
    )
    body = json.loads(encode(KnowledgeSigner(api.ledger.settings).sign(command)))
    forgeries = {
        **dict.fromkeys(("subject", "predicate", "object_value", "project"), "other"),
        **dict.fromkeys(("ko_type", "provenance"), "other"),
        **{"memory_type": "semantic", "visibility": "public", "pinned": True},
        **{"tags": ["other"], "confidence": 0.5, "signed": {**body["signed"], "timestamp": "then"}},
    }
    for name, value in forgeries.items():
        refusal = ines.post("/v1/knowledge", {**body, name: value}, 422)
        assert refusal["detail"].startswith("signature"), name
    assert api.position == 0

    ko = ines.post("/v1/knowledge", body)
    kept = json.loads(api.get("/v1/events")["items"][-1]["body"])["knowledge"]["signature"]
    key = Ed25519PublicKey.from_public_bytes(b64decode(kept["public_key"]))
    key.verify(b64decode(kept["signature"]), sha256(kept["text"].encode()).digest())
    assert [one["public_key"] for one in ines.items("/v1/signing-keys")] == [ko["signed_by"]]
    assert put(ines, "shut", subject="café", predicate="is")["signed_by"] is None
