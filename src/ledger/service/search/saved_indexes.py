"""Saves large indexes, for other processes and the next one."""

import time
from collections import Counter
from collections.abc import Iterator

import sqlalchemy as sa

from ledger.domain.audit.erasure import LogErased
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.projections.memories import saved_indexes as model
from ledger.projections.memories.memories import MEMORIES
from ledger.recall import following, packing
from ledger.recall.following import Shelf
from ledger.recall.index import Index
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.throttle import rest_after, share_beside_requests
from ledger.service.process import faults
from ledger.service.process.index_cache import IndexKey
from ledger.store.log import log, tenants
from ledger.store.log.tenants import Head
from ledger.store.models.records import COMMON
from ledger.store.models.view import View
from ledger.wire.errors import UnavailableError

WORTH_SAVING = 5000
"""Rows that would otherwise be indexed again."""

_STEP_RECORDS = 1000
_GROWTH = 20
_BY_USER = (MEMORIES.c.user_id,)
_COUNT = sa.func.count()


def load(view: View, user_id: str | None) -> Index | None:
    stored = model.read(view.connection, view.head.tenant_id, user_id, packing.format_name())
    return None if stored is None else packing.unpack(stored)


def save(ledger: Ledger, tenant_id: int, index: Index) -> None:
    """Unless there has been an erasure since it last looked. Call it outside any view.

    A user with no record of their own gets none, as erasing them would not find it.
    """
    index.unsaved = 0
    if index.user_id not in (None, COMMON) and index.user_id not in index.codes:
        return
    packed, seen = packing.pack(index), index.head[0]
    try:
        with ledger.database.write() as connection:
            [head] = tenants.lock(connection, [tenant_id])
            types = [LogErased.TYPE]
            if not log.first_of_types(connection, tenant_id, seen, head.position, types, 1):
                model.put(connection, tenant_id, index.user_id, packing.format_name(), seen, packed)
    except UnavailableError as error:
        faults.report(error, job="saved_indexes")


def is_due(index: Index) -> bool:
    return index.unsaved >= max(WORTH_SAVING, len(index) // _GROWTH)


def grown(ledger: Ledger) -> list[Head]:
    """The tenants with enough new events that a scope could have become worth saving."""
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    looked = ledger.indexes.counted
    return [
        head
        for head in heads
        if head.position - looked.get(head.tenant_id, (0, Counter()))[0] >= WORTH_SAVING
    ]


def save_grown(ledger: Ledger) -> Iterator[None]:
    """Index the scopes that have gained many memories, before anyone has to wait for that."""
    for head in grown(ledger):
        caller = ledger.local(head.name, WHOLE_TENANT)
        after, counts = ledger.indexes.counted.get(head.tenant_id, (0, Counter()))
        with ledger.view(caller) as view:
            added = view.rows(MEMORIES).between("record", after + 1, None)
            counts = counts + Counter(dict(added.values(*_BY_USER, _COUNT, group_by=_BY_USER)))
        for user_id in [one for one, count in counts.items() if count >= WORTH_SAVING]:
            yield from _bring_up(ledger, caller, user_id)
            del counts[user_id]
        ledger.indexes.counted[head.tenant_id] = (view.position, counts)


def _bring_up(ledger: Ledger, caller: Caller, user_id: str | None) -> Iterator[None]:
    """In short snapshots. What changes between them is read again at the end."""
    shelf = Shelf(user_id)
    if _is_saved(ledger, caller, shelf):
        return
    with ledger.view(caller) as view:
        index, positions = following.plan(load(view, user_id), view, shelf)
        following.stand_at(index, view)
    for start in range(0, len(positions), _STEP_RECORDS):
        started = time.monotonic()
        with ledger.view(caller) as view:
            following.read_into(index, view, shelf, positions[start : start + _STEP_RECORDS])
        yield
        rest_after(started, lambda: share_beside_requests(ledger))
        if _is_saved(ledger, caller, shelf):
            return
    with ledger.view(caller) as view:
        index = following.caught_up(index, view, shelf)
    if is_due(index):
        save(ledger, caller.credential.tenant_id, index)


def _is_saved(ledger: Ledger, caller: Caller, shelf: Shelf) -> bool:
    """Recently enough. It waits for a request that is building the index, as that will save it."""
    tenant_id = caller.credential.tenant_id
    with ledger.indexes.held(IndexKey(tenant_id, shelf)), ledger.view(caller) as view:
        saved_at = model.position(view.connection, tenant_id, shelf.user_id, packing.format_name())
    return bool(saved_at) and view.position - saved_at < WORTH_SAVING
