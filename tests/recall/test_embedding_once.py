"""How often the default model is run in a chat, and what a search can use at once."""

import pytest

from ledger.projections.search import neighbours
from ledger.recall.embedders import Onnx
from ledger.service.search import embeddings
from ledger.settings import Settings
from tests.support.memories import found, remember, remember_all
from tests.support.site import Site

ASKED, REPLY, NEXT = "Is Porto rainy?", "Shellfish makes you ill.", "Can I eat seafood?"


@pytest.fixture(scope="module")
def site(new_database, files):
    model = Settings.model_fields["embedder"].default
    with new_database() as place, Site(*place, embedder=model, recall_exact_records=10) as site:
        yield site


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], Onnx.__call__
    monkeypatch.setattr(Onnx, "__call__", lambda model, new: texts.extend(new) or embed(model, new))
    return texts


def test_each_message_is_embedded_once_and_users_share_no_vectors(api, embedded):
    ines, odo = api.scoped("ines"), api.scoped("odo")
    for user in ines, odo:
        remember(user, "I live in Porto")
    ines.get("/v1/context", query=ASKED)
    said = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": REPLY}]
    ines.post("/v1/messages", {"messages": said})
    api.ledger.embedder.wait_for_ahead()
    assert REPLY in embedded
    ines.get("/v1/context", query=NEXT)
    assert embeddings.catch_up(api.ledger, api.tenant_id) == 2
    assert [embedded.count(text) for text in (ASKED, REPLY, NEXT)] == [1, 1, 1]
    odo.get("/v1/context", query=ASKED)
    assert embedded.count(ASKED) == 2


def test_a_new_record_is_found_by_meaning_at_once_in_a_large_scope_in_memory(api):
    with api.ledger.database.read() as connection:
        if neighbours.available(connection):
            pytest.skip("with pgvector, a large scope's vectors are not in memory")
    remember_all(api, [f"Invoice {number} is paid" for number in range(20)])
    found(api, "invoice")
    remember(api, REPLY)
    assert found(api, NEXT) == [REPLY]
