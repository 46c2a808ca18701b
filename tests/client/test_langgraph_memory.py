"""The store as part of the one memory: its words, its TTL, and what it keeps from models."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from langgraph.store.base import PutOp

import ledger
from ledger import langgraph
from ledger.langgraph import LedgerStore
from ledger.wire.time import Time
from ops.postgres import free_port
from tests.support.embedders import Words

NOTES = ("notes", "maya")


@pytest.fixture
def client(api, clock, monkeypatch):
    clock.advance(seconds=1)
    monkeypatch.setattr(langgraph, "_now", lambda: Time.from_micros(clock()))
    with ledger.Client(api.url, api.key, user_scope="maya") as client:
        yield client


def keys(store, **options):
    return [one.key for one in store.search(NOTES, refresh_ttl=False, **options)]


def test_recall_and_context_show_an_item_in_words(client):
    value = {"home_town": "Bergen", "pets": ["cat", {"dog": 2}]}
    LedgerStore(client).put(NOTES, str(uuid4()), value)
    words = "home town: Bergen; pets: (cat, (dog: 2))"
    assert client.recall("What is my home town?")[0].content == f"notes / maya: {words}"
    text = client.users.context().text
    assert words in text and "langgraph" not in text


def test_an_item_expires_everywhere_unless_it_is_read_or_put_again(client, clock):
    store = LedgerStore(client, ttl={"default_ttl": 10})
    for key in "read", "found", "peeked", "kept":
        store.put(NOTES, key, {"text": f"bees {key}"})
    store.batch([PutOp(NOTES, "batched", {"text": "bees"}, ttl=10)])
    store.put(NOTES, "kept", {"text": "bees kept"}, ttl=None)
    order, before = keys(store), store.get(NOTES, "read", refresh_ttl=False)
    clock.advance(minutes=9)
    store.get(NOTES, "read")
    store.search(NOTES, filter={"text": "bees found"})
    store.get(NOTES, "peeked", refresh_ttl=False)
    position = client.users.context().position
    assert store.get(NOTES, "read") == before and keys(store) == order
    assert client.users.context().position == position
    clock.advance(minutes=9)
    assert sorted(keys(store, query="bees")) == ["found", "kept", "read"]
    assert len(client.recall("bees")) == len(client.users.context().ids) == 3
    store.put(NOTES, "kept", {"text": "bees kept"}, ttl=1)
    clock.advance(minutes=3)
    assert (store.get(NOTES, "read"), store.list_namespaces()) == (None, [])


@pytest.mark.parametrize("ttl", [0, -1, float("nan"), float("inf"), "5"])
def test_a_bad_ttl_is_refused_before_any_write(embedded, ttl):
    store = LedgerStore(embedded)
    with pytest.raises(ledger.ValidationError, match="ttl"):
        store.batch([PutOp(NOTES, "a", {}), PutOp(NOTES, "b", {}, ttl=ttl)])
    assert keys(store) == []


@pytest.mark.parametrize("value", [{"n": 2}, None])
def test_a_refresh_undoes_no_put_or_delete_beside_it(embedded, value):
    store = LedgerStore(embedded)
    with ThreadPoolExecutor(2) as pool:
        for key in map(str, range(20)):
            store.put(NOTES, key, {"n": 1}, ttl=60)
            reading = pool.submit(store.get, NOTES, key)
            pool.submit(store.batch, [PutOp(NOTES, key, value)]).result()
            reading.result()
            assert getattr(store.get(NOTES, key), "value", None) == value


def test_an_unindexed_item_reaches_no_embedder_recall_or_context():
    words = Words()
    with ledger.open(":memory:", embedder=words, jobs=False, user_scope="maya") as client:
        store = LedgerStore(client)
        store.put(NOTES, "once", {"text": "hidden then"}, index=False)
        store.put(NOTES, "once", {"text": "an automobile"})
        store.put(NOTES, "always", {"text": "hidden " * 900}, index=False)
        assert len(client.recall("automobile")) == 1
        store.put(NOTES, "later", {"text": "hidden car"}, index=False, ttl=5)
        assert store.get(NOTES, "later").value == {"text": "hidden car"}
        assert client.recall("later") == []
        assert len(client.users.context(query="car").ids) == 1
    assert "automobile" in "".join(words.seen) and "hidden" not in "".join(words.seen)


def test_only_the_indexed_fields_reach_the_embedder_recall_or_context():
    words, value = Words(), {"cars": [{"kind": "automobile"}], "note": "hidden"}
    with ledger.open(":memory:", embedder=words, jobs=False, user_scope="maya") as client:
        store = LedgerStore(client)
        store.put(NOTES, "some", value, index=["cars[*].kind"])
        store.put(NOTES, "none", value, index=["absent"])
        [hit] = client.recall("automobile")
        shown = [hit.content, client.users.context().text, "".join(words.seen)]
        assert store.search(NOTES, query="automobile")[0].value == value
    assert all("automobile" in text and "hidden" not in text for text in shown)


def test_unindexed_items_do_not_leave_the_embeddings_behind():
    with ledger.open(":memory:", embedder=Words(), jobs=False) as client:
        LedgerStore(client).put(NOTES, "k", {"text": "hidden"}, index=False)
        client.recall("car")
        status = client.audit.status()
    embeddings = status.projections["embeddings"]
    assert (embeddings.state, embeddings.position, embeddings.error) == ("live", 1, None)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (1, ["1", "1.0"]),
        (True, ["True"]),
        ({"$eq": 0}, ["0"]),
        ({"$ne": 1}, ["0", "False", "True", "[1]", "[True]"]),
        ({"$gt": 0}, ["1", "1.0"]),
        ([1], ["[1]"]),
    ],
)
def test_a_number_is_not_a_truth_value(embedded, wanted, found):
    store = LedgerStore(embedded)
    store.batch([PutOp(NOTES, str(n), {"n": n}) for n in (0, 1, 1.0, True, False, [1], [True])])
    assert sorted(keys(store, filter={"n": wanted})) == found


def test_items_as_the_first_release_stored_them_stay(client):
    store, created = LedgerStore(client), "2026-01-02T03:04:05Z"
    for key, marks in ("plain", {"created_at": created}), ("hidden", {"indexed": False}):
        old = (f"langgraph:notes.maya..{key}", "langgraph", {"text": "bees"})
        client.assertions.create(*old, project="langgraph:notes.maya", metadata=marks)
    assert keys(store, query="bees") == ["plain", "hidden"]
    assert [hit.content for hit in client.recall("bees")] == ["notes / maya / plain: text: bees"]
    store.put(NOTES, "plain", {"text": "wasps"}, ttl=5)
    item = store.get(NOTES, "plain")
    assert (item.value, item.created_at) == ({"text": "wasps"}, Time.of(created))


def test_the_access_document_shows_an_item_in_words(embedded):
    LedgerStore(embedded.scoped(user_scope="maya")).put(NOTES, "trip", {"home_town": "Bergen"})
    page = embedded.audit.disclosure_html("maya").decode()
    assert "notes / maya / trip" in page and "home town: Bergen" in page


def test_a_store_that_is_not_strict_outlasts_an_outage_but_hides_no_refusal(embedded, caplog):
    down = ledger.Client(f"http://127.0.0.1:{free_port()}", retry={"max_retries": 0})
    store = LedgerStore(down, strict=False)
    store.put(NOTES, "k", {"a": 1})
    assert (store.get(NOTES, "k"), store.search(NOTES), store.list_namespaces()) == (None, [], [])
    assert caplog.text.count("goes on without its store") == 4
    with pytest.raises(ledger.NetworkError):
        LedgerStore(down).get(NOTES, "k")
    with pytest.raises(ledger.ValidationError):
        LedgerStore(embedded, strict=False).put(NOTES, "k", {"a": float("nan")})


def test_items_with_no_user_go_with_the_user_whom_their_namespace_names(api):
    with ledger.Client(api.url, api.key) as client:
        store = LedgerStore(client)
        hers = [(NOTES, "k"), (("maya", "facts"), "k"), (("users",), "maya")]
        others = [(("notes", "mayan"), "k"), (("notes", "tom"), "maya")]
        for namespace, key in hers + others + hers:
            store.put(namespace, key, {"text": str(uuid4())})
        LedgerStore(client, user_of=lambda _: "tom").put(("friends", "maya"), "k", {})
        store.delete(NOTES, "k")
        disclosed = client.audit.disclosure("maya")
        assert (len(disclosed.facts), len(disclosed.past_facts)) == (2, 4)
        client.holds.create(user_id="tom", reference="case")
        assert client.audit.erase(user_id="tom").records == 0
        assert client.audit.erase(user_id="maya").records == 6
        left = {(item.namespace, item.key) for item in store.search(())}
        assert left == {*others, (("friends", "maya"), "k")}
