"""The vectors that a request needs: of its query, and of records too new to have theirs."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ledger.projections.search import neighbours, pieces
from ledger.projections.search.embeddings import reached
from ledger.recall.arrays import Floats, Mask
from ledger.recall.embedders import EmbedderError, RefusedError
from ledger.recall.excerpts import excerpt
from ledger.recall.focus import readings_of
from ledger.recall.index import Index
from ledger.recall.likeness import Meaning
from ledger.recall.pieces import LONG_CHARACTERS, pieces_of
from ledger.recall.quantisation import from_bytes
from ledger.recall.stored_vectors import StoredVectors
from ledger.recall.texts import Indexed, further_texts, text_of
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.process.recent_vectors import OwnedText
from ledger.service.search import embeddings
from ledger.store.models.view import View
from ledger.wire.memories import Memory

_FRESH_RECORDS, _FRESH_PIECES, _FRESH_RELATIONSHIPS = 24, 64, 100


class QueryVectors(NamedTuple):
    """A vector for each reading of a query's topic, and by position those of new records.

    A record's first is that of its start. Its pieces follow, if there was time for them.
    """

    model: str
    topic: Floats
    fresh: dict[int, Floats]


def embed_ahead(ledger: Ledger, caller: Caller, query: str) -> None:
    """Begin what `embed` will do, if the whole query turns out to be its topic."""
    owner = caller.credential.tenant_id, caller.scope.user_id
    ledger.embedder.ahead([OwnedText(*owner, text) for text in _readings(ledger, query)])


def _readings(ledger: Ledger, topic: str) -> list[str]:
    return [text for one in readings_of(topic) if (text := ledger.embedder.legible(one))]


def embed(
    ledger: Ledger, caller: Caller, topic: str, fresh: Sequence[Indexed]
) -> QueryVectors | None:
    """None if the embedder cannot read the topic, refuses it, or fails, which status tells of.

    Call it outside any view.
    """
    embedder = ledger.embedder
    assert embedder.model is not None
    if not (readings := _readings(ledger, topic)):
        return None
    groups, room = [readings], _FRESH_PIECES
    for record in fresh:
        further = further_texts(record)
        groups.append([text_of(record), *(further if len(further) <= room else [])])
        room -= len(groups[-1]) - 1
    tenant_id, users = caller.credential.tenant_id, [caller.scope.user_id]
    users += [record.user_id for record in fresh]
    texts = [
        OwnedText(tenant_id, user_id, text)
        for user_id, group in zip(users, groups, strict=True)
        for text in group
    ]
    embedder.wait_for_ahead()
    try:
        outcomes = list(embedder.recent.each(texts, embedder.promptly))
        embeddings.confirm(ledger, tenant_id, embedder.promptly)
    except EmbedderError:
        return None
    embedder.recent.keep(texts, outcomes)
    zeros = np.zeros(embedder.dimensions, np.float32)
    vectors = (zeros if isinstance(one, RefusedError) else one for one in outcomes)
    asked, *others = (np.array([*islice(vectors, len(group))]) for group in groups)
    by_position = {
        one.position: own for one, own in zip(fresh, others, strict=True) if own[0].any()
    }
    return (
        QueryVectors(embedder.model, asked[asked.any(axis=1)], by_position) if asked.any() else None
    )


def meaning_of(view: View, index: Index, embedded: QueryVectors) -> Meaning:
    """With pgvector, the vectors of a large scope stay in the database."""
    stored = StoredVectors(view, index, embedded.model, embedded.topic.shape[1])
    if _stay_stored(view, index):
        index.vectors.clear()
        return Meaning(embedded.topic, stored)
    stored.load()
    for position, vectors in embedded.fresh.items():
        if row := index.row_of.get(position):
            index.vectors.put(np.array([row]), vectors[:1])
            if len(vectors) > 1:
                index.vectors.put_pieces({row: vectors[1:]})
    return Meaning(embedded.topic, index.vectors)


def load_vectors(ledger: Ledger, view: View, index: Index) -> None:
    """Ahead of a search, if this process has found the stored ones to be its model's."""
    embedder = ledger.embedder
    is_known = view.head.tenant_id in embedder.confirmed and embedder.dimensions
    if embedder.model is not None and is_known and index.row_of and not _stay_stored(view, index):
        StoredVectors(view, index, embedder.model, embedder.dimensions).load()


def _stay_stored(view: View, index: Index) -> bool:
    return len(index) > view.settings.recall_exact_records and neighbours.available(view.connection)


def too_new(view: View, index: Index, visible: Mask, model: str) -> list[int]:
    """The records that still wait for their vectors, if they are few enough to embed now."""
    lacking = visible & ~index.vectors.known
    if not lacking.any() or _stay_stored(view, index):
        return []
    edges = index.of_kind("relationship")
    stored = index["record"][lacking & ~edges]
    waiting = stored[stored > reached(view.connection, view.head.tenant_id, model)]
    return [
        *(waiting.tolist() if len(waiting) <= _FRESH_RECORDS else []),
        *index["record"][lacking & edges][:_FRESH_RELATIONSHIPS].tolist(),
    ]


def excerpts(
    ledger: Ledger, caller: Caller, query: str, memories: Sequence[Memory]
) -> dict[str, Callable[[int], str]]:
    """By id, what gives the part of a memory that bears on the query, in so many characters.

    The caller must be one who sees the memories. Call it outside any view.
    """
    long = [one for one in memories if len(one.content) > LONG_CHARACTERS]
    embedder, stored = ledger.embedder, {}
    is_ready = bool(long) and embedder.model is not None and embedder.ready()
    embedded = embed(ledger, caller, query, []) if is_ready else None
    if embedded is not None:
        tenant_id, positions = caller.credential.tenant_id, [one.position for one in long]
        with ledger.database.read() as connection:
            stored = pieces.of(connection, tenant_id, embedded.model, positions)

    def part(memory: Memory, most_characters: int) -> str:
        own, vectors = pieces_of(memory.content), stored.get(memory.position, b"")
        alike = []
        if embedded is not None and own and len(vectors) == len(own) * embedded.topic.shape[1]:
            matrix = from_bytes(vectors, embedded.topic.shape[1])
            cosines = np.vecdot(matrix[:, None], embedded.topic)
            alike = own[cosines.max(axis=1).argmax()]
        return excerpt(memory.content, query, most_characters, alike)

    return {memory.id: partial(part, memory) for memory in memories}
