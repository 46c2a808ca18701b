"""Brings an index up to a snapshot of the log. It works from the log, so any worker's is right."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from ledger.domain.audit.erasure import LogErased
from ledger.domain.core.scope import Scope
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.knowledge import knowledge
from ledger.projections.memories.memories import MEMORIES
from ledger.projections.search.embeddings import SEARCHED
from ledger.recall.index import Index
from ledger.recall.texts import Indexed, Searchable
from ledger.store.db.schema import events
from ledger.store.db.sql import TENANT, one_of
from ledger.store.log import log
from ledger.store.models.records import RecordTable
from ledger.store.models.rows import Rows
from ledger.store.models.view import View

_CHUNK_RECORDS = 500
"""With more in memory at once, Python's collector keeps looking through all that is."""
_FEW_ROWS = 1000
_EVENTS_PER_ROW = 10
_INDEXED: Sequence[RecordTable[Any]] = (MEMORIES, BELIEFS, RELATIONSHIPS)
_TYPES = [LogErased.TYPE, *(event.TYPE for table in _INDEXED for event in table.events)]
_Tables = list[tuple[RecordTable[Any], Rows[Any]]]

_e = events.c
# It starts with the last event that the index saw, to notice a restore from a backup.
_SINCE = sa.select(_e.position, _e.record, _e.type, _e.recorded_at).where(
    _e.tenant_id == TENANT,
    _e.position >= sa.bindparam("seen"),
    sa.or_(_e.position == sa.bindparam("seen"), one_of(_e.type, "types")),
)
_BETWEEN = sa.select(_e.record).where(
    _e.tenant_id == TENANT,
    _e.position > sa.bindparam("after"),
    _e.position <= sa.bindparam("upto"),
    one_of(_e.type, "types"),
)


class Shelf(NamedTuple):
    """What an index holds: all that a user sees, or with None the tenant, or with COMMON everyone.

    knowledge: only knowledge objects, and then also those that other users made public.
    """

    user_id: str | None
    knowledge: bool = False


def caught_up(index: Index | None, view: View, shelf: Shelf) -> Index:
    """The shelf's index at this view: this one or a new one."""
    index, positions = plan(index, view, shelf)
    read_into(index, view, shelf, positions)
    stand_at(index, view)
    return index


def follow(index: Index, view: View, shelf: Shelf) -> bool:
    """Bring it to this view. False, with nothing done, if it is better to start anew."""
    if (changed := _changed(index, view)) is None:
        return False
    read_into(index, view, shelf, changed)
    stand_at(index, view)
    return True


def plan(index: Index | None, view: View, shelf: Shelf) -> tuple[Index, list[int]]:
    """This index or a new one, and the records that it must read."""
    if index is not None and (changed := _changed(index, view)) is not None:
        return index, changed
    return Index(None if shelf.knowledge else shelf.user_id), _positions(_tables(view, shelf))


def add_own(index: Index, view: View, user_id: str) -> None:
    """Make a fork of the public index, which stands at this view, into the user's."""
    tables = _tables(view, Shelf(user_id))
    own = [_in_order(table, rows.where(user_id=user_id)) for table, rows in tables]
    index.update(heapq.merge(*own, key=attrgetter("position")))


def read_into(index: Index, view: View, shelf: Shelf, positions: Sequence[int]) -> None:
    for start in range(0, len(positions), _CHUNK_RECORDS):
        chunk = positions[start : start + _CHUNK_RECORDS]
        index.update(_found((rows for _, rows in _tables(view, shelf)), chunk), chunk)


def stand_at(index: Index, view: View) -> None:
    index.head, index.position = (view.head.position, view.head.recorded_at), view.position


def records_at(view: View, positions: list[int]) -> list[Searchable]:
    return [one for table in SEARCHED for one in view.rows(table).at(positions)]


def indexed_at(view: View, positions: list[int]) -> list[Indexed]:
    return _found(map(view.rows, _INDEXED), positions)


def _found(queries: Iterable[Rows[Any]], positions: Sequence[int]) -> list[Indexed]:
    """In the log's order. Each query is asked only for what those before it did not have."""
    found: dict[int, Indexed] = {}
    for rows in queries:
        if missing := [position for position in positions if position not in found]:
            found |= {record.position: record for record in rows.at(missing)}
    return [found[position] for position in sorted(found)]


def _in_order(table: RecordTable[Any], rows: Rows[Any]) -> Iterator[Indexed]:
    """All that the query finds, read in chunks. Each is decoded only when its turn comes."""
    c = table.c
    while True:
        chunk = rows.values(c.record, c.state, order_by=(c.record,), limit=_CHUNK_RECORDS)
        yield from (table.decode(state) for _, state in chunk)
        if len(chunk) < _CHUNK_RECORDS:
            return
        rows.between("record", chunk[-1][0] + 1, None)


def _tables(view: View, shelf: Shelf) -> _Tables:
    view = replace(view, scope=Scope(shelf.user_id))
    if shelf.knowledge:
        return [(BELIEFS, rows) for rows in knowledge.searched(view)]
    return [(table, view.rows(table)) for table in _INDEXED]


def _positions(tables: _Tables) -> list[int]:
    return sorted({record for table, rows in tables for (record,) in rows.values(table.c.record)})


def _changed(index: Index, view: View) -> list[int] | None:
    """The records with events between the index and the view. None: better to start anew."""
    if (index.head, index.position) == ((view.head.position, view.head.recorded_at), view.position):
        return []
    (seen, seen_at), living = index.head, len(index.row_of)
    if view.head.position - seen + abs(view.position - index.position) > 2 * (
        _FEW_ROWS + _EVENTS_PER_ROW * living
    ):
        return None
    if len(index) > _FEW_ROWS + 2 * living:
        return None
    connection, tenant_id = view.connection, view.head.tenant_id
    rows = sorted(connection.run(_SINCE, tenant=tenant_id, seen=seen, types=_TYPES))
    if not rows or (rows[0][0], rows[0][3]) != (seen, seen_at):
        return None
    erasures = [position for position, _, kind, _ in rows[1:] if kind == LogErased.TYPE]
    for entry in view.catalog.entries(log.at(connection, tenant_id, erasures) if erasures else ()):
        assert isinstance(entry.event, LogErased)
        # Nothing of an erased record may stay, even in a dead row.
        firsts, lasts = np.array(entry.event.positions).T
        ranges = firsts.searchsorted(index["record"], "right") - 1
        if ((ranges >= 0) & (index["record"] <= lasts[ranges])).any():
            return None
    if view.is_past or index.position != seen:
        after, upto = sorted((index.position, view.position))
        found = connection.run(_BETWEEN, tenant=tenant_id, after=after, upto=upto, types=_TYPES[1:])
        return sorted({record for (record,) in found})
    return sorted({record for _, record, kind, _ in rows[1:] if kind != LogErased.TYPE})
