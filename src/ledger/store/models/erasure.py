"""Finding what an erasure takes, and clearing it from every generation of every read model."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from ledger.store.db.schema import api_keys, receipts
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import TENANT, Row, one_of
from ledger.store.log.tombstones import TableRows
from ledger.store.models import builds
from ledger.store.models.projection import Target, in_target
from ledger.store.models.records import RecordTable, Relation
from ledger.store.models.view import View
from ledger.store.tables.grants import oauth_grants
from ledger.wire.common import Record

_CHUNK_RECORDS = 1000
_CHUNK_OUTLINES = 32


class Found(NamedTuple):
    """A record that an erasure has found, with its table.

    Where only an `outline` was asked for, it has just the fields that every record has.
    """

    table: RecordTable[Any]
    record: Record


def owned_by(view: View, user_id: str, *, outline: bool = False) -> list[Found]:
    tables = view.catalog.tables
    return [one for table in tables for one in _ever(view, table, "user_id", user_id, outline)]


def about(view: View, subject: str, *, outline: bool = False) -> list[Found]:
    return [
        one
        for table in view.catalog.tables
        for column in table.subjects
        for one in _ever(view, table, column, subject, outline)
    ]


def positions_about(view: View, subjects: Collection[str]) -> dict[str, set[int]]:
    """By subject, those of the records that `about` finds, without reading them."""
    positions: dict[str, set[int]] = defaultdict(set)
    for table in view.catalog.tables:
        for column in table.subjects:
            for subject, record in _ever_had(view, table, column, subjects):
                positions[subject].add(record)
    return positions


def outlines_owned_by(view: View, user_ids: Collection[str]) -> Iterator[tuple[str, Found]]:
    """What `owned_by` finds for each of these users, with that user."""
    for table in view.catalog.tables:
        owners = _ever_had(view, table, "user_id", user_ids)
        outlines = _current(view, table, {record for _user_id, record in owners}, outline=True)
        by_position = {found.record.position: found for found in outlines}
        yield from ((user, by_position[at]) for user, at in owners if at in by_position)


def at_positions(view: View, records: Collection[int]) -> list[Found]:
    return [one for table in view.catalog.tables for one in _current(view, table, records)]


def users_since(view: View, receipt_life: int, grant_life: int) -> dict[str, int]:
    """For each user with a key, a receipt or a grant, the time of the oldest."""
    since: dict[str, int] = {}
    for table, time, life in [
        (api_keys, api_keys.c.created_at, 0),
        (receipts, receipts.c.expires_at, receipt_life),
        (oauth_grants, oauth_grants.c.expires_at, grant_life),
    ]:
        oldest = (
            sa.select(table.c.user_id, sa.func.min(time))
            .where(table.c.tenant_id == TENANT, table.c.user_id.is_not(None))
            .group_by(table.c.user_id)
        )
        for user_id, micros in view.connection.run(oldest, tenant=view.head.tenant_id):
            made_at: int = micros - life
            since[user_id] = min(made_at, since.get(user_id, made_at))
    return since


def referring_to(
    view: View, ids: Sequence[str], relations: Sequence[Relation], *, outline: bool = False
) -> list[Found]:
    """The records in view that refer, or once referred, to these ids in one of these ways."""
    found: list[Found] = []
    keys = sorted(set(ids))
    for table in view.catalog.tables:
        if (links := table.link_table) is not None:
            linked, target = (
                seeking(view.connection, _linked(links), "target"),
                _target(view, table),
            )
            rows = [row for way in relations for row in target.run(linked, keys=keys, way=way)]
            found += _current(view, table, {record for (record,) in rows}, outline)
    return found


@cache
def _linked(links: sa.Table) -> sa.Select[Any]:
    way = links.c.relation == sa.bindparam("way")
    return sa.select(links.c.record).where(in_target(links), way)


def with_dependants(
    view: View,
    seeds: Iterable[Found],
    stays: Callable[[Record], bool],
    *,
    spared: Collection[RecordTable[Any]] = (),
    outline: bool = False,
) -> list[Found]:
    """Add all that quotes the seeds or is derived from them. What stays also shields its own.

    A record of a `spared` table is added only for quoting.
    """
    taken: dict[str, Found] = {}
    while new := {
        one.record.id: one for one in seeds if one.record.id not in taken and not stays(one.record)
    }:
        taken |= new
        derived = referring_to(view, list(new), ["derives"], outline=outline)
        quoting = referring_to(view, list(new), ["quotes"], outline=outline)
        seeds = quoting + [one for one in derived if one.table not in spared]
    return sorted(taken.values(), key=lambda one: one.record.position)


def forget(view: View, taken: Sequence[Found]) -> list[TableRows]:
    """Gives the tombstones that this leaves. The caller holds the head."""
    left = []
    head, records = view.head, [one.record for one in taken]
    generations = defaultdict(
        set, {name: {head.live(name).generation} for name in view.catalog.projections}
    )
    for build in builds.of_tenant(view.connection, head.tenant_id, locked=True):
        generations[build.name].add(build.generation)
    for projection in view.catalog.projections.values():
        for generation in generations[projection.name]:
            target = Target(view.connection, head.tenant_id, generation)
            for chunk in _chunks(records) if projection.forget else ():
                assert projection.forget is not None
                if rows := projection.forget(target, chunk):
                    left.append(rows)
            for table in projection.records:
                _delete(target, table, [one.record.position for one in taken if one.table is table])
    return left


def _delete(target: Target, table: RecordTable[Any], records: list[int]) -> None:
    if not records:
        return
    versions = sa.delete(table.table).where(*table.within("record"), one_of(table.c.record, "gone"))
    target.run(versions, gone=records)
    if (links := table.link_table) is not None:
        own = sa.delete(links).where(in_target(links), one_of(links.c.record, "gone"))
        target.run(own, gone=records)


def _ever(
    view: View, table: RecordTable[Any], column: str, value: str, outline: bool
) -> list[Found]:
    records = {record for _value, record in _ever_had(view, table, column, [value])}
    return _current(view, table, records, outline)


def _ever_had(
    view: View, table: RecordTable[Any], column: str, values: Collection[str]
) -> set[Row]:
    """Each value, with the records that had it in any version: their events still name it."""
    if not values:
        return set()
    statement, is_indexed = _having(table, column)
    if is_indexed:
        statement = seeking(view.connection, statement, column)
    return set(_target(view, table).run(statement, keys=sorted(values)))


@cache
def _having(table: RecordTable[Any], column: str) -> tuple[sa.Select[Any], bool]:
    index = next((name for name, own in table.indexes.items() if own[0] == column), None)
    statement = sa.select(table.c[column], table.c.record).where(*table.within(index or "record"))
    return (statement, True) if index else (statement.where(one_of(table.c[column], "keys")), False)


def _current(
    view: View, table: RecordTable[Any], records: Collection[int], outline: bool = False
) -> list[Found]:
    if not (wanted := sorted(records)):
        return []
    if not outline:
        return [Found(table, one) for one in view.rows(table).at(wanted)]
    return [
        Found(table, Record(**{name: getattr(one, name) for name in Record.__struct_fields__}))
        for start in range(0, len(wanted), _CHUNK_OUTLINES)
        for one in view.rows(table).at(wanted[start : start + _CHUNK_OUTLINES])
    ]


def _target(view: View, table: RecordTable[Any]) -> Target:
    return view.target(view.catalog.projection_of[table])


def _chunks(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    for start in range(0, len(records), _CHUNK_RECORDS):
        yield records[start : start + _CHUNK_RECORDS]
