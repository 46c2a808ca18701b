"""Indexes that are shared between users, or saved, answer as a new one would."""

import zlib

import numpy as np
import pytest

from ledger.projections.memories import saved_indexes as model
from ledger.recall import following, index, packing
from ledger.recall.following import Shelf
from ledger.service.search import embeddings, indexes, saved_indexes
from ledger.wire.common import Past
from tests.support.memories import found, recall, remember, remember_all
from tests.support.site import Site


def embed(texts):
    seeds = ([zlib.crc32(word.encode()) for word in text.split()] for text in texts)
    return [sum(np.random.default_rng(one).standard_normal(64) for one in own) for own in seeds]


@pytest.fixture(scope="module")
def _shared_site(new_database):
    with new_database() as place, Site(*place, embedder=embed) as site:
        yield site


@pytest.fixture
def indexed(monkeypatch):
    """The texts that get indexed. Five are worth saving."""
    texts, text_of = [], index.text_of
    monkeypatch.setattr(saved_indexes, "WORTH_SAVING", 5)
    monkeypatch.setattr(index, "text_of", lambda one: texts.append(text_of(one)) or texts[-1])
    return texts


def restart(api):
    api.ledger.indexes._entries.clear()


def saved(api):
    return sorted(
        row[0] for row in api.sql("SELECT scope FROM saved_indexes WHERE tenant_id = {tenant}")
    )


def test_public_memories_are_indexed_once_for_all_users(api, indexed, clock):
    clock.set("2040-01-01")
    long = "Staff file claims. " * 40 + "dogs are welcome"
    canteen, *_ = remember_all(api, ["canteen hours", "parking rules", long], visibility="public")
    users = {name: api.scoped(name) for name in ("ines", "odo")}
    for name, user in users.items():
        remember_all(user, [f"canteen card of {name}", f"{long} at {name}"])
    embeddings.catch_up(api.ledger, api.tenant_id)
    clock.set("2040-01-02")
    asked = [(user, query) for user in users.values() for query in ("canteen card", "dogs welcome")]
    answers = [recall(user, query, reinforce=False) for user, query in asked]
    assert indexed.count("canteen hours") == 1
    assert [hit["content"] for hit in answers[2][:2]] == ["canteen card of odo", "canteen hours"]
    # The index of the past shares nothing.
    assert [recall(user, query, as_of="2040-01-02") for user, query in asked] == answers

    api.post(f"/v1/memories/{canteen['id']}/retract", {})
    remember(api, "canteen menu", visibility="public")
    assert found(users["odo"], "canteen", limit=2) == ["canteen menu", "canteen card of odo"]
    assert found(api.scoped("una"), "canteen", limit=1) == ["canteen menu"]


def test_a_saved_index_answers_alike_and_reads_only_what_is_new(api, indexed, clock):
    clock.set("2040-01-01")
    ines, labels = api.scoped("ines"), {"thread": "t", "speaker": "Odo", "tags": ["x"]}
    first, *_ = remember_all(ines, [f"tea number {n}" for n in range(6)], **labels)
    embeddings.catch_up(api.ledger, api.tenant_id)
    clock.set("2040-01-02")
    asked = {"query": "Odo's tea number 3", "thread": "t", "reinforce": False, "explain": True}
    before = recall(ines, **asked)
    restart(api)
    indexed.clear()
    assert recall(ines, **asked) == before and indexed == []
    ines.post(f"/v1/memories/{first['id']}/retract", {})
    remember(ines, "more tea")
    restart(api)
    assert {"more tea", first["content"]} & {*found(ines, "tea")} == {"more tea"}
    assert indexed == ["more tea"]


def test_a_job_saves_large_scopes_and_an_erasure_deletes_those_that_it_touches(api, indexed):
    notice = remember(api, "tea notice", visibility="public")
    own = {}
    for user, count in (("ines", 6), ("odo", 6), ("una", 2)):
        own[user] = remember_all(api, [f"tea {n}" for n in range(count)], user_id=user)
    list(saved_indexes.save_grown(api.ledger))
    assert saved(api) == ["user:ines", "user:odo"]
    indexed.clear()
    assert len(found(api.scoped("odo"), "tea")) == 7 and indexed == []
    found(api, "tea", all_users=True)
    assert saved(api) == ["tenant", "user:ines", "user:odo"]
    api.post("/v1/erasures", {"id": own["ines"][0]["id"]})
    assert saved(api) == ["user:odo"]
    api.post("/v1/erasures", {"id": notice["id"]})
    assert saved(api) == []


def test_an_index_from_before_an_erasure_is_not_saved(api):
    secret = remember(api, "the code is 4711", user_id="ines")
    with api.ledger.view(api.caller) as view:
        stale = following.caught_up(None, view, Shelf("ines"))
    api.post("/v1/erasures", {"id": secret["id"]})
    saved_indexes.save(api.ledger, api.tenant_id, stale)
    assert saved(api) == []


def test_an_index_that_other_code_saved_is_not_read(api):
    remember(api, "tea")
    with api.ledger.database.write() as connection:
        model.put(connection, api.tenant_id, None, f"not {packing.format_name()}", 1, b"?")
    with indexes.current(api.ledger, api.caller, Past()) as (_view, built):
        assert len(built.row_of) == 1


def test_the_job_stops_building_an_index_that_a_request_has_saved(api, indexed, monkeypatch):
    monkeypatch.setattr(saved_indexes, "_STEP_RECORDS", 2)
    remember_all(api, [f"tea {n}" for n in range(6)], user_id="ines")
    job = saved_indexes.save_grown(api.ledger)
    next(job)
    assert len(found(api.scoped("ines"), "tea")) == 6
    indexed.clear()
    list(job)
    assert saved(api) == ["user:ines"] and indexed == []


def test_a_users_records_are_all_indexed_in_the_logs_order(api, indexed, monkeypatch):
    monkeypatch.setattr(following, "_CHUNK_RECORDS", 2)
    ines, texts = api.scoped("ines"), []
    for n in range(4):
        remember(ines, f"tea {n}")
        remember(api, "not hers", user_id="odo")
        ines.believe("tea", f"p{n}", "green")
        texts += [f"tea {n}", f"tea p{n}: green"]
    found(ines, "tea")
    assert indexed == texts
