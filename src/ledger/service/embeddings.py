"""Embeds memories and beliefs behind the writes, in batches."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from ledger.projections import embeddings as model
from ledger.projections import neighbours
from ledger.recall.arrays import Floats
from ledger.recall.embedders import EmbedderError
from ledger.recall.stored_vectors import from_bytes, to_bytes, to_point
from ledger.recall.texts import Searchable, text_of
from ledger.service.embedder import Embedder, Fault
from ledger.service.ledger import Ledger
from ledger.store import tenants
from ledger.store.database import Connection
from ledger.store.tenants import Head

_BATCH_RECORDS, _BUSY_BATCH_RECORDS = 64, 16
_BUSY_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 3
_SAME_VECTOR_DISTANCE = 0.25


def waiting(ledger: Ledger, connection: Connection, head: Head, count: int) -> list[Searchable]:
    """The oldest records that have no vector yet."""
    name = ledger.part(Embedder).model
    if name is None:
        return []
    reached, _vector = model.last(connection, head.tenant_id, name)
    return model.following(connection, ledger.catalog, head, reached, count)


def lagging(ledger: Ledger) -> list[int]:
    """The tenants to embed for now. The model is loaded only once there is one."""
    embedder, finished = ledger.part(Embedder), ledger.part(_finished)
    behind = []
    with ledger.database.read() as connection:
        for head in tenants.every(connection):
            fault = embedder.stalled.get(head.tenant_id)
            if finished.get(head.tenant_id) == head.position or (fault and fault.is_fresh):
                continue
            if waiting(ledger, connection, head, 1):
                behind.append(head.tenant_id)
            else:
                finished[head.tenant_id] = head.position
                embedder.stalled.pop(head.tenant_id, None)
    return behind if behind and embedder.ready() else []


def follow(ledger: Ledger) -> Iterator[None]:
    """One batch for each tenant in turn. One that fails shows in status, and is tried again."""
    embedder = ledger.part(Embedder)
    while behind := lagging(ledger):
        for tenant_id in behind:
            started = time.monotonic()
            size = _BATCH_RECORDS if _share_of_time(ledger) == 1 else _BUSY_BATCH_RECORDS
            try:
                _step(ledger, tenant_id, size)
                embedder.stalled.pop(tenant_id, None)
            except EmbedderError as error:
                embedder.stalled[tenant_id] = Fault.of(error)
            yield
            _give_way(ledger, time.monotonic() - started)


def catch_up(ledger: Ledger, tenant_id: int) -> int:
    """Load the model and embed all that waits, here and now. Gives how many records that was."""
    return sum(batches(ledger, tenant_id))


def batches(ledger: Ledger, tenant_id: int) -> Iterator[int]:
    """Load the model. Each step of the result then embeds a batch, and gives its size."""
    ledger.part(Embedder).wait()
    return iter(lambda: _step(ledger, tenant_id, _BATCH_RECORDS), 0)


def warm_up(ledger: Ledger, tenant_id: int, seconds: float) -> None:
    """`catch_up` for at most about this long. A failure is left for status to tell of."""
    embedder, deadline = ledger.part(Embedder), time.monotonic() + seconds
    with suppress(EmbedderError):
        while time.monotonic() < deadline:
            if embedder.ready():
                if not _step(ledger, tenant_id, _BATCH_RECORDS):
                    return
            elif embedder.status().state in ("loading", "ready"):
                time.sleep(_BUSY_SECONDS / 5)
            else:
                return


def confirm(ledger: Ledger, tenant_id: int, embed: Callable[[list[str]], Floats]) -> None:
    """A folder, endpoint or function can change under its name. Then its vectors are made anew."""
    embedder = ledger.part(Embedder)
    if tenant_id in embedder.confirmed or embedder.model is None:
        return
    with ledger.database.read() as connection:
        reached, stored = model.last(connection, tenant_id, embedder.model)
        head = tenants.read(connection, tenant_id)
        sample = model.following(connection, ledger.catalog, head, reached - 1, 1)
    if stored and sample:
        then, now = from_bytes(stored), embed([text_of(sample[0])])[0]
        if len(then) != len(now) or np.linalg.norm(then - now) > _SAME_VECTOR_DISTANCE:
            with ledger.database.write() as connection:
                model.discard(connection, tenant_id, embedder.model)
            ledger.part(_finished).pop(tenant_id, None)
    embedder.confirmed.add(tenant_id)


def _step(ledger: Ledger, tenant_id: int, size: int) -> int:
    """No connection is held while the embedder works."""
    embedder = ledger.part(Embedder)
    assert embedder.model is not None
    confirm(ledger, tenant_id, embedder.vectors)
    with ledger.database.read() as connection:
        records = waiting(ledger, connection, tenants.read(connection, tenant_id), size)
        indexed = neighbours.available(connection)
    if not records:
        return 0
    vectors = embedder.vectors([text_of(one) for one in records])
    if tenant_id not in embedder.confirmed:  # Their size has just changed.
        confirm(ledger, tenant_id, embedder.vectors)
        return _step(ledger, tenant_id, size)
    made = [
        model.Embedding(record, to_bytes(vector), to_point(vector) if indexed else None)
        for record, vector in zip(records, vectors, strict=True)
    ]
    with ledger.database.write() as connection:
        model.store(connection, ledger.catalog, tenant_id, embedder.model, made)
    return len(made)


def _give_way(ledger: Ledger, worked_seconds: float) -> None:
    started = time.monotonic()
    while time.monotonic() - started < min(
        worked_seconds * (1 / _share_of_time(ledger) - 1), _LONGEST_PAUSE_SECONDS
    ):
        time.sleep(_BUSY_SECONDS / 5)


def _share_of_time(ledger: Ledger) -> float:
    """Embedding all but stops for writes. Recalls want its results, so it goes on beside them."""
    if time.monotonic() - ledger.part(Embedder).last_query < _BUSY_SECONDS:
        return 0.3
    return 0.03 if ledger.seconds_since_request() < _BUSY_SECONDS else 1


def _finished(_ledger: Ledger) -> dict[int, int]:
    """For each tenant, a position at which nothing waited."""
    return {}
