"""Embeds the pieces of records, after their starts. An older store catches up in the same way."""

import numpy as np

from ledger.projections.search import embeddings, neighbours
from ledger.projections.search import pieces as model
from ledger.recall.embedders import RefusedError
from ledger.recall.quantisation import to_bytes
from ledger.recall.refusals import VectorOrRefusal
from ledger.recall.stored_vectors import to_point
from ledger.recall.texts import Searchable, further_texts
from ledger.service.engine.ledger import Ledger
from ledger.service.process.embedder import Begun
from ledger.store.log import tenants

_READ_RECORDS = 256


def step(ledger: Ledger, tenant_id: int, size: int) -> list[int] | None:
    """Embed up to `size` pieces. Gives the records that got all theirs, or None if none waited."""
    embedder, begun = ledger.embedder, ledger.embedder.begun.pop(tenant_id, None)
    assert embedder.model is not None
    with ledger.database.read() as connection:
        after = model.reached(connection, tenant_id, embedder.model)
        last = embeddings.reached(connection, tenant_id, embedder.model)
        head = tenants.read(connection, tenant_id)
        records = embeddings.following(connection, ledger.catalog, head, after, _READ_RECORDS)
    records = [one for one in records if one.position <= last]
    if not records:
        return None
    outcomes = begun.outcomes if begun and begun.position == records[0].position else []
    texts: list[str] = []
    counted = []
    for record in records:
        own = further_texts(record)
        texts += own
        counted.append((record, len(own)))
        if len(texts) > len(outcomes) + size:
            break
    try:
        for outcome in embedder.each(texts[len(outcomes) :][:size]):
            outcomes.append(outcome)
    finally:  # What came before an outage is kept, or a rate limit could undo every attempt.
        finished = _keep(ledger, tenant_id, counted, outcomes)
    return finished


def _keep(
    ledger: Ledger,
    tenant_id: int,
    counted: list[tuple[Searchable, int]],
    outcomes: list[VectorOrRefusal],
) -> list[int]:
    embedder = ledger.embedder
    assert embedder.model is not None
    if tenant_id not in embedder.confirmed:  # The size of the vectors has just changed.
        return []
    with ledger.database.read() as connection:
        indexed = neighbours.available(connection)
    made, zeros = [], np.zeros(embedder.dimensions)
    for record, count in counted:
        if count > len(outcomes):
            embedder.begun[tenant_id] = Begun(record.position, outcomes)
            break
        own, outcomes = outcomes[:count], outcomes[count:]
        vectors = [zeros if isinstance(one, RefusedError) else one for one in own]
        points = [to_point(one) for one in vectors if one.any()] if indexed else []
        made.append(model.RecordPieces(record, b"".join(map(to_bytes, vectors)), points))
    if made := [one for one in made if one.vectors or one is made[-1]]:
        with ledger.database.write() as connection:
            embeddings.store_pieces(connection, ledger.catalog, tenant_id, embedder.model, made)
    return [one.record.position for one in made if one.vectors]
