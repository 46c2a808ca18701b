"""The whole of a long text is embedded, behind the writes."""

import pytest

from ledger.projections.search import pieces
from ledger.service.search import embeddings
from tests.support.embedders import Words, embed_all, state_of
from tests.support.memories import found, remember, remember_all
from tests.support.site import Site

LIVE = ("live", 0, "ready")


def long_text(ending, lines=30):
    """Each line is a piece, and so is the ending."""
    words = ("".join(chr(97 + int(digit)) for digit in f"{n:03}") for n in range(lines))
    return "".join(f"{f'x{word} ' * 49}zz\n" for word in words) + ending


@pytest.fixture
def words():
    return Words()


@pytest.fixture
def api(new_database, words):
    with new_database() as place, Site(*place, embedder=words) as site:
        yield site.tenant()


def test_the_end_of_a_long_text_is_found_at_once_and_erased_with_it(api, words):
    memory = remember(api, long_text("red car"))
    assert found(api, "automobile") == [memory["content"]]
    assert embeddings.catch_up(api.ledger, api.tenant_id) == 1
    words.seen.clear()
    api.cli("rebuild")
    embed_all(api)
    assert words.seen == [] and len(api.sql("SELECT record FROM embedding_pieces")) == 1
    api.post("/v1/erasures", {"id": memory["id"]})
    assert api.sql("SELECT record FROM embedding_pieces") == []


def test_a_store_without_pieces_answers_while_it_catches_up_and_new_records_go_first(api, words):
    old = remember_all(api, [long_text("red car", 100), long_text("tea", 100), "a doctor"])
    embed_all(api)
    with api.ledger.database.write() as connection:
        connection.run(pieces.DELETE_MODEL, tenant=api.tenant_id, model="python:Words")
    assert state_of(api) == ("catching_up", 3, "ready")
    assert (found(api, "physician"), found(api, "automobile")) == (["a doctor"], [])
    remember(api, "new note")
    words.seen.clear()
    next(embeddings.batches(api.ledger, api.tenant_id))
    assert "new note" in words.seen and "red car" not in words.seen
    embeddings.catch_up(api.ledger, api.tenant_id)
    assert state_of(api) == LIVE and found(api, "automobile") == [old[0]["content"]]
    assert "a doctor" not in words.seen and words.seen.count("red car") == 1


def test_an_outage_repeats_no_piece_and_a_refused_one_costs_only_itself(api, words):
    calls = []

    def unreliable(texts):
        calls.append(len(texts))
        if len(calls) == 3:
            raise ConnectionError
        assert not any(text.startswith("xbab") for text in texts)

    words.before = unreliable
    memory = remember(api, long_text("red car", 150))
    with pytest.raises(Exception, match="ConnectionError"):
        embeddings.catch_up(api.ledger, api.tenant_id)
    embeddings.catch_up(api.ledger, api.tenant_id)
    own = [text for text in words.seen if text.endswith("zz")]
    assert len(own) == len(set(own)) == 149 and max(calls) <= 64
    assert state_of(api) == LIVE and found(api, "automobile") == [memory["content"]]


def test_what_is_erased_while_its_pieces_are_embedded_leaves_none(api, words):
    memory = remember(api, long_text("red car"))
    words.before = lambda texts: (
        "red car" in texts and api.post("/v1/erasures", {"id": memory["id"]})
    )
    embed_all(api)
    assert "red car" in words.seen and api.sql("SELECT record FROM embedding_pieces") == []
