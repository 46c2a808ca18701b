"""Embedders that are functions or models, and what happens when they are slow or down."""

import os
import time
from pathlib import Path
from threading import Event, Thread

import pytest

from ledger.projections.search import neighbours
from ledger.recall import embedders
from ledger.service.search import embeddings, indexes
from ops import postgres
from tests.support.embedders import Words, embed_all, state_of
from tests.support.memories import found, recall, remember, remember_all
from tests.support.site import Site


@pytest.fixture
def place(new_database):
    with new_database() as place:
        yield place


def stored(api, table="embeddings"):
    return api.sql(f"SELECT count(*) FROM {table} WHERE tenant_id = {{tenant}}")[0][0]


def test_status_says_when_embeddings_are_off(api):
    remember(api, "a car")
    assert state_of(api) == ("live", 0, "off")
    assert "LEDGER_EMBEDDER" in api.get("/v1/status")["embedder"]["reason"]


def test_a_function_finds_by_meaning_at_once_and_each_text_is_stored_once(place):
    with Site(*place, embedder=(words := Words())) as site:
        api = site.tenant()
        remember_all(api, ["red car", "green tea"])
        api.believe("odo", "job", "doctor")
        assert words.seen == [] and state_of(api) == ("catching_up", 3, "ready")
        before = recall(api, "automobile", reinforce=False)
        assert [hit["content"] for hit in before] == ["red car"]
        embed_all(api)
        assert state_of(api) == ("live", 0, "ready")
        words.seen.clear()
        api.cli("rebuild")
        embed_all(api)
        assert found(api, "physician") == ["odo job: doctor"]
        assert words.seen == ["physician"] and api.differences() == []


@pytest.mark.parametrize("size", [256, 100])
def test_another_model_under_the_same_name_is_never_mixed_with_the_old(place, size):
    for words in (Words(), Words(size, seed=1)):
        with Site(*place, embedder=words) as site:
            api = site.tenant("one")
            remember_all(api, [f"note{n}" for n in range(30)] + ["red car"])
            embed_all(api)
            assert set(found(api, "automobile")) == {"red car"}
    assert words.seen.count("note0") == 2


def test_what_is_erased_while_it_is_embedded_leaves_no_vector(place):
    with Site(*place, embedder=(words := Words())) as site:
        api = site.tenant()
        gone, kept = remember_all(api, ["red car", "blue car"])
        words.before = lambda _texts: api.post("/v1/erasures", {"id": gone["id"]})
        embed_all(api)
        assert (stored(api), found(api, "automobile")) == (1, ["blue car"])
        api.post("/v1/erasures", {"id": kept["id"]})
        assert stored(api) == 0


def test_a_slow_embedder_holds_up_no_write_read_or_recall(place):
    entered, release, words = Event(), Event(), Words()
    words.before = lambda _texts: (entered.set(), release.wait(60))
    with Site(*place, embedder=words, pool_size=2, embedder_wait_seconds=0.05) as site:
        api = site.tenant()
        remember(api, "red car")
        (job := Thread(target=embed_all, args=[api])).start()
        entered.wait(60)
        try:
            for number in range(20):
                remember(api, f"note{number}")
            assert found(api, "car") == ["red car"] and len(api.items("/v1/memories")) == 21
            assert "more than 0.05 seconds" in api.get("/v1/status")["embedder"]["reason"]
        finally:
            release.set()
            job.join()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda _texts: [0.1, 0.2], "one vector for each"),
        (lambda texts: [[float("nan")]] * len(texts), "not finite"),
        (lambda texts: {}[texts[0]], "raised KeyError"),
    ],
)
def test_a_faulty_function_is_named_in_status_without_any_text(tmp_path, function, reason):
    with Site(tmp_path, None, embedder=function) as site:
        api = site.tenant()
        remember(api, "red car")
        embed_all(api)
        assert found(api, "car") == ["red car"] and state_of(api) == ("failed", 1, "failed")
        status = api.get("/v1/status")
        assert reason in status["embedder"]["reason"] and "red car" not in str(status)


@pytest.mark.parametrize("others", [0, 40])
def test_the_first_recall_of_a_process_goes_by_meaning(tmp_path, monkeypatch, others):
    monkeypatch.setattr(embedders, "load", lambda _settings: time.sleep(0.2) or Words())
    with Site(tmp_path, None, embedder="some/model") as site:
        api = site.tenant()
        remember_all(api, ["red car", *(f"note {number}" for number in range(others))])
        assert found(api, "automobile") == ["red car"]


def test_a_model_loads_only_when_needed_and_a_recall_waits_only_so_long(tmp_path, monkeypatch):
    release = Event()
    monkeypatch.setattr("ledger.service.process.embedder._LOAD_SECONDS", 0.1)
    monkeypatch.setattr(embedders, "load", lambda _settings: release.wait(60) and Words())
    with Site(tmp_path, None, embedder="some/model") as site:
        api = site.tenant()
        assert embeddings.lagging(site.ledger) == found(api, "car") == []
        assert state_of(api) == ("live", 0, "idle")
        remember(api, "red car")
        assert (found(api, "car"), found(api, "automobile")) == (["red car"], [])
        assert state_of(api) == ("catching_up", 1, "loading")
        release.set()
        site.ledger.embedder.wait()
        assert found(api, "automobile") == ["red car"]


def test_a_folder_without_a_model_is_named_in_status(tmp_path):
    with Site(tmp_path, None, embedder=str(tmp_path / "missing")) as site:
        api = site.tenant()
        remember(api, "red car")
        with pytest.raises(embedders.EmbedderError, match="missing needs tokenizer"):
            embeddings.catch_up(site.ledger, api.tenant_id)
        assert found(api, "car") == ["red car"] and state_of(api) == ("failed", 1, "failed")


@pytest.fixture(scope="module")
def pgvector_url():
    programs = os.environ.get("LEDGER_TEST_PGVECTOR_BIN")
    if not programs:
        pytest.skip("set LEDGER_TEST_PGVECTOR_BIN to the programs of a PostgreSQL with pgvector")
    with postgres.running(Path(programs)) as server:
        yield server.url


@pytest.mark.parametrize("size", [256, 768])
def test_pgvector_gives_the_hits_of_exact_search_and_obeys_erasure(pgvector_url, tmp_path, size):
    words = Words(size)
    words.before = lambda texts: 1 / ("refused" not in texts)
    with (
        postgres.new_database(pgvector_url) as url,
        Site(tmp_path, url, embedder=words, recall_exact_records=1050) as site,
        Site(tmp_path, url, embedder=Words(size)) as exact,
    ):
        api, control = site.tenant("one"), exact.tenant("one")
        for count, project in ((1000, "large"), (10, "large"), (100, "other")):
            notes = [f"topic{n % 40} note{n % 7} {project}" for n in range(count)]
            remember_all(api, notes, project=project)
        remember(api, "red car", project="large")
        remember(api, "blue car", project="small", user_id="ines")
        remember(api, "refused", user_id="ines")
        long = remember(api, "Lorem ipsum. " * 250 + "a doctor", user_id="ines")
        embeddings.catch_up(site.ledger, api.tenant_id)
        with site.ledger.database.read() as connection:
            assert neighbours.available(connection)
        for selection, expected in (
            ({}, {"red car", "blue car"}),
            ({"project": "large"}, {"red car"}),
            ({"project": "small"}, {"blue car"}),
            ({"user_id": "ines"}, {"blue car"}),
        ):
            hits, wanted = (found(one, "automobile", **selection) for one in (api, control))
            assert hits == wanted and set(hits) == expected
        for selection in ({}, {"user_id": "ines"}):
            assert found(api, "physician", **selection) == [long["content"]]
        with indexes.current(site.ledger, api.caller, None) as (_view, index):
            assert index.vectors.size_bytes == 0
        api.post("/v1/erasures", {"user_id": "ines"})
        assert stored(api, "embedding_points") == stored(api) == 1111
        assert stored(api, "piece_points") == 0
