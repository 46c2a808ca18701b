"""The events of each chain of beliefs, so that a page of a history costs a page.

A belief that never replaced another, and was never replaced, has no rows here.
"""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from ledger.domain.beliefs import belief_events
from ledger.domain.beliefs.belief_events import BeliefAsserted, BeliefCorrected, BeliefSuperseded
from ledger.domain.chains import Move, follow
from ledger.domain.core.events import Entry
from ledger.domain.core.validity import FOREVER
from ledger.domain.ids import position_in
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.store.db.pending import Pending
from ledger.store.db.schema import key, metadata, optional, required
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import INTEGER, Row
from ledger.store.models.projection import Batch, Projection, Target, in_target
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record

links = sa.Table(
    "chain_links", metadata, *map(key, ("tenant_id", "generation", "record", "chain", "joined_at"))
)
moves = sa.Table(
    "chain_moves",
    metadata,
    *map(key, ("tenant_id", "generation", "chain", "position")),
    required("record"),
    optional("old_record"),
    optional("new_record"),
)

_LAST, _MOST = (sa.bindparam(name, type_=INTEGER) for name in ("last", "most"))
_CHAIN = sa.bindparam("first", type_=INTEGER)
_LINKS = sa.select(*links.c[2:]).where(in_target(links))
_MOVES = sa.select(*moves.c[2:]).where(in_target(moves))
_NEWEST_MOVES = (
    sa.select(moves.c.position, moves.c.record)
    .where(in_target(moves), moves.c.chain == _CHAIN, moves.c.position <= _LAST)
    .order_by(moves.c.position.desc())
    .limit(_MOST)
)
_NEWEST_OF_FIRST = (
    sa.select(BELIEFS.c.since, BELIEFS.c.record)
    .where(*BELIEFS.within("record"), BELIEFS.c.record == _CHAIN, BELIEFS.c.since <= _LAST)
    .order_by(BELIEFS.c.until.desc())
    .limit(_MOST)
)
_DROP_LINKS = sa.delete(links).where(in_target(links), links.c.record == _CHAIN)
_DROP_MOVES = sa.delete(moves).where(in_target(moves), moves.c.chain == _CHAIN)
_EVENTS = frozenset(belief_events.EVENTS)


def newest_events(view: View, belief: Belief, last: int, most: int) -> list[tuple[int, int]]:
    """The position and the record of its chain's events up to `last`, whoever may see them."""
    target, versions = view.target(PROJECTION), view.target(view.catalog.projection_of[BELIEFS])
    found: set[tuple[int, int]] = set()
    for first in _chains_of(target, [belief.position], view.position):
        found.update(target.run(_NEWEST_MOVES, first=first, last=last, most=most))
        found.update(versions.run(_NEWEST_OF_FIRST, first=first, last=last, most=most))
    return sorted(found, reverse=True)[:most]


def _project(batch: Batch) -> None:
    own = [entry for entry in batch.entries if type(entry.event) in _EVENTS]
    if made := list(filter(None, map(_move, own))):
        named = {one for move in made for one in move[1:] if one}
        _add(batch.target, made, _members(batch.target, named), batch.pending)


def _forget(target: Target, records: Sequence[Record]) -> None:
    """A chain may break where beliefs go, so what is left of it is followed anew."""
    gone = {record.position for record in records if isinstance(record, Belief)}
    rows = _seek(target, _MOVES, "chain", _chains_of(target, gone, FOREVER))
    if not rows:
        return
    old = sorted(Move(*row[1:]) for row in rows)
    linked = {one for row in rows for one in (row[0], *row[2:]) if one}
    place = {"tenant": target.tenant_id, "gen": target.generation}
    for statement, firsts in ((_DROP_LINKS, linked), (_DROP_MOVES, {row[0] for row in rows})):
        target.connection.run_many(statement, [{**place, "first": one} for one in firsts])
    pending = Pending()
    _add(target, [move for move in old if move.record not in gone], {}, pending)
    pending.write(target.connection)


def _move(entry: Entry) -> Move | None:
    position, record, event = entry.position, entry.record, entry.event
    if type(event) is BeliefAsserted:
        old = event.supersedes or event.restates
        return Move(position, record, _position(old), record) if old else None
    if isinstance(event, BeliefSuperseded | BeliefCorrected):
        return Move(position, record, record, _position(event.superseded_by))
    return Move(position, record, None, None)


def _position(belief_id: str) -> int | None:
    return position_in(belief_id, BELIEFS.prefix or "")


def _add(target: Target, made: Sequence[Move], chains: dict[int, int], pending: Pending) -> None:
    new_links, placed = follow(made, chains)
    pending.inserts[links] += [(*target[1:], *link) for link in new_links]
    pending.inserts[moves] += [(*target[1:], chain, *move) for chain, move in placed]


def _members(target: Target, records: Collection[int]) -> dict[int, int]:
    rows = _seek(target, _LINKS, "record", records)
    return {record: chain for record, chain, joined_at in rows if not joined_at}


def _chains_of(target: Target, records: Collection[int], position: int) -> set[int]:
    """With those that had joined them by this position."""
    members = _members(target, records)
    reached, frontier = set[int](), {members.get(record, record) for record in records}
    while frontier:
        reached |= frontier
        rows = _seek(target, _LINKS, "record", frontier)
        frontier = {other for _, other, joined_at in rows if joined_at <= position} - reached
    return reached


def _seek(target: Target, select: sa.Select[Row], column: str, keys: Collection[int]) -> list[Row]:
    return target.run(seeking(target.connection, select, column), keys=sorted(keys)) if keys else []


PROJECTION = Projection(
    "chains",
    version=1,
    tables=[links, moves],
    project=_project,
    forget=_forget,
    also_reads=belief_events.EVENTS,
)
