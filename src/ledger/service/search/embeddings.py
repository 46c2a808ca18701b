"""Embeds memories and beliefs behind the writes, in batches."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from ledger.domain.beliefs.items import is_unindexed
from ledger.projections.search import embeddings as model
from ledger.projections.search import neighbours
from ledger.projections.search import pieces as piece_model
from ledger.recall.embedders import FEW_TEXTS, EmbedderError, RefusedError
from ledger.recall.following import records_at
from ledger.recall.index import is_searchable
from ledger.recall.quantisation import from_bytes, to_bytes
from ledger.recall.refusals import VectorOrRefusal
from ledger.recall.stored_vectors import to_point
from ledger.recall.texts import Searchable, text_of
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.throttle import BUSY_SECONDS, rest_after, share_beside_requests
from ledger.service.process import faults
from ledger.service.process.embedder import Fault
from ledger.service.process.recent_vectors import OwnedText
from ledger.service.search import pieces
from ledger.store.db.database import Connection
from ledger.store.log import tenants
from ledger.store.log.tenants import Head
from ledger.store.models.view import View

_BATCH_RECORDS, _BUSY_BATCH_RECORDS = 64, FEW_TEXTS
_SAME_VECTOR_DISTANCE = 0.25
_SAMPLES = 3
_REFUSED_AT_ONCE = 1000


def waiting(ledger: Ledger, connection: Connection, head: Head, count: int) -> list[Searchable]:
    """The oldest records that lack a vector, or those of their pieces."""
    name = ledger.embedder.model
    if name is None:
        return []
    reached = min(one.reached(connection, head.tenant_id, name) for one in (model, piece_model))
    return model.following(connection, ledger.catalog, head, reached, count)


def refused(ledger: Ledger, view: View) -> list[Searchable]:
    """Of the latest records whose text was refused, those that this view could recall."""
    name = ledger.embedder.model
    if name is None:
        return []
    positions = model.refused(view.connection, view.head.tenant_id, name, _REFUSED_AT_ONCE)
    records = filter(is_searchable, records_at(view, positions) if positions else [])
    return sorted(records, key=lambda one: -one.position)


def lagging(ledger: Ledger) -> list[int]:
    """The tenants to embed for now. The model is loaded only once there is one."""
    embedder, finished = ledger.embedder, ledger.embedder.finished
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
    embedder = ledger.embedder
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
            rest_after(started, lambda: _share_of_time(ledger))


def retry_refused(ledger: Ledger) -> Iterator[object]:
    """An endpoint may have been mended, or have refused for a reason that has passed."""
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    with suppress(EmbedderError):
        for head in heads:
            yield from _offer_again(ledger, head.tenant_id)


def catch_up(ledger: Ledger, tenant_id: int) -> int:
    """Load the model and embed all that waits, here and now. Gives how many records that was."""
    return sum(batches(ledger, tenant_id))


def batches(ledger: Ledger, tenant_id: int) -> Iterator[int]:
    """Load the model. Each step of the result then embeds a batch, and gives its size."""
    ledger.embedder.wait()
    steps = iter(lambda: _step(ledger, tenant_id, _BATCH_RECORDS), None)
    return chain(_offer_again(ledger, tenant_id), _count_once(steps))


def _count_once(steps: Iterable[list[int]]) -> Iterator[int]:
    """A record's start and its pieces may be in different steps."""
    counted: set[int] = set()
    for positions in steps:
        yield len(set(positions) - counted)
        counted.update(positions)


def warm_up(ledger: Ledger, tenant_id: int, seconds: float) -> None:
    """Before this process first searches a tenant, wait for the model and embed what waits.

    The embedding stops after about `seconds`. A failure is left for status to tell of.
    """
    embedder, warmth = ledger.embedder, ledger.embedder.warmth[tenant_id]
    if warmth.is_warm or embedder.model is None:
        return
    with ledger.database.read() as connection:
        is_empty = tenants.read(connection, tenant_id).position == 0
    if is_empty or not embedder.ready_soon():
        return
    with warmth.lock:
        deadline = time.monotonic() + seconds
        with suppress(EmbedderError):
            while not warmth.is_warm and time.monotonic() < deadline:
                warmth.is_warm = _step(ledger, tenant_id, _BATCH_RECORDS) is None
        warmth.is_warm = True


def confirm(
    ledger: Ledger, tenant_id: int, embed: Callable[[list[str]], Iterable[VectorOrRefusal]]
) -> None:
    """A folder, endpoint or function can change under its name. Then its vectors are made anew."""
    embedder = ledger.embedder
    if tenant_id in embedder.confirmed or embedder.model is None:
        return
    with ledger.database.read() as connection:
        stored = model.latest(connection, tenant_id, embedder.model, _SAMPLES)
    for position, vector in stored.items():
        if (sample := _record_at(ledger, tenant_id, position)) is None or is_unindexed(sample):
            continue
        [then], [now] = from_bytes(vector, len(vector)), embed([text_of(sample)])
        if len(then) != embedder.dimensions:
            has_changed = True
        elif isinstance(now, RefusedError):
            continue
        else:
            has_changed = bool(np.linalg.norm(then - now) > _SAME_VECTOR_DISTANCE)
        if has_changed:
            with ledger.database.write() as connection:
                model.discard(connection, tenant_id, embedder.model)
            embedder.finished.pop(tenant_id, None)
            embedder.begun.pop(tenant_id, None)
        break
    embedder.confirmed.add(tenant_id)


def _step(ledger: Ledger, tenant_id: int, size: int) -> list[int] | None:
    """The records that got vectors, or None if none waited. No connection is held meanwhile.

    Starts and pieces take turns, so a new record never waits behind a backlog of pieces.
    """
    confirm(ledger, tenant_id, ledger.embedder.each)
    try:
        started = _starts(ledger, tenant_id, size)
    except EmbedderError:
        pieces.step(ledger, tenant_id, 0)  # Those that have no pieces are done, and status says so.
        raise
    pieced = pieces.step(ledger, tenant_id, size)
    return None if started is None and pieced is None else [*(started or ()), *(pieced or ())]


def _starts(ledger: Ledger, tenant_id: int, size: int) -> list[int] | None:
    embedder = ledger.embedder
    assert embedder.model is not None
    with ledger.database.read() as connection:
        head = tenants.read(connection, tenant_id)
        reached = model.reached(connection, tenant_id, embedder.model)
        records = model.following(connection, ledger.catalog, head, reached, size)
    if not records:
        return None
    done: list[tuple[Searchable, VectorOrRefusal | None]] = []
    texts = [
        OwnedText(tenant_id, one.user_id, text_of(one)) for one in records if not is_unindexed(one)
    ]
    outcomes = embedder.recent.each(texts, embedder.each)
    try:
        for record in records:
            done.append((record, None if is_unindexed(record) else next(outcomes)))
    finally:  # What came before an outage is kept, or a rate limit could undo every attempt.
        stored = _store(ledger, tenant_id, done)
    return stored


def _offer_again(ledger: Ledger, tenant_id: int) -> Iterator[int]:
    """Each refused text once. Gives 1 for each that is taken now, and else 0."""
    embedder = ledger.embedder
    assert embedder.model is not None
    with ledger.database.read() as connection:
        positions = model.refused(connection, tenant_id, embedder.model, _REFUSED_AT_ONCE)
    while positions and embedder.ready():
        confirm(ledger, tenant_id, embedder.each)
        for position in positions:
            record, count = _record_at(ledger, tenant_id, position), 0
            if record is not None and is_searchable(record):
                with suppress(RefusedError):
                    [vector] = embedder.vectors([text_of(record)])
                    count = len(_store(ledger, tenant_id, [(record, vector)]))
            yield count
        with ledger.database.read() as connection:
            positions = model.refused(
                connection, tenant_id, embedder.model, _REFUSED_AT_ONCE, before=positions[-1]
            )


def _store(
    ledger: Ledger, tenant_id: int, done: list[tuple[Searchable, VectorOrRefusal | None]]
) -> list[int]:
    """Gives the records that got a vector. If its size has just changed, it is made again."""
    embedder = ledger.embedder
    assert embedder.model is not None
    if not done or tenant_id not in embedder.confirmed:
        return []
    with ledger.database.read() as connection:
        indexed = neighbours.available(connection)
    made = []
    for record, outcome in done:
        if outcome is None:
            made.append(model.Embedding(record, b"", None))
        elif isinstance(outcome, RefusedError):
            faults.report(outcome, job="embeddings", record=record.id)
            made.append(model.Embedding(record, b"", None))
        else:
            point = to_point(outcome) if indexed else None
            made.append(model.Embedding(record, to_bytes(outcome), point))
    with ledger.database.write() as connection:
        model.store(connection, ledger.catalog, tenant_id, embedder.model, made)
    return [one.record.position for one in made if one.vector]


def _record_at(ledger: Ledger, tenant_id: int, position: int) -> Searchable | None:
    """None if it has just been erased."""
    with ledger.database.read() as connection:
        head = tenants.read(connection, tenant_id)
        found = model.following(connection, ledger.catalog, head, position - 1, 1)
    return next((one for one in found if one.position == position), None)


def _share_of_time(ledger: Ledger) -> float:
    """Embedding all but stops for writes. Recalls want its results, so it goes on beside them."""
    if time.monotonic() - ledger.embedder.last_query < BUSY_SECONDS:
        return 0.3
    return share_beside_requests(ledger)
