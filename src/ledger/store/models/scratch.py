"""Read models folded from the log alone, in a private database that leaves nothing behind."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import CreateIndex, CreateTable

from ledger.store.db.database import Connection
from ledger.store.db.schema import events, metadata
from ledger.store.db.sql import Condition, Row
from ledger.store.db.sqlite import SqliteConnection
from ledger.store.log import tenants
from ledger.store.log.log import Stored
from ledger.store.log.tenants import Head
from ledger.store.models.projection import Catalog, Projection, Target, in_target
from ledger.store.models.records import RecordTable
from ledger.store.models.view import View
from ledger.store.states import pack
from ledger.wire.time import Time

_CHUNK_ROWS = 1000
_UNFOUNDED = "the log does not give this row"


@contextmanager
def folded(
    catalog: Catalog, projections: Sequence[Projection], tenant: str, stored: Iterable[Stored]
) -> Iterator[tuple[Connection, Head]]:
    """Fold a log from its start. The copy has the events too, so the past can be asked about."""
    with closing(SqliteConnection("")) as connection:
        connection.execute("BEGIN")
        for table in metadata.tables.values():
            connection.execute(str(CreateTable(table).compile(dialect=connection.dialect)))
            for index in table.indexes:
                connection.execute(str(CreateIndex(index).compile(dialect=connection.dialect)))
        head = tenants.create(connection, tenant, catalog.first_generations())
        remaining = iter(stored)
        while chunk := list(islice(remaining, _CHUNK_ROWS)):
            connection.insert(events, [(head.tenant_id, *event) for event in chunk])
            entries, last = catalog.entries(chunk), chunk[-1]
            for projection in projections:
                target = catalog.target(connection, head, projection)
                catalog.fold(projection, target, head.position, last.position, entries)
            head = head._replace(position=last.position, recorded_at=last.recorded_at)
        yield connection, head


class Excerpt(View):
    """A view of a folded log that may have gaps, as a selective export has."""

    def at_time(self, time: Time) -> View:
        if time.micros >= self.head.recorded_at:
            return replace(self, position=self.head.position, now=time)
        position, _micros = self._last(events.c.recorded_at <= time.micros)
        return replace(self, position=position, now=time)

    def at_position(self, position: int, field: str = "as_of_position") -> View:
        if position > self.head.position:
            return super().at_position(position, field)
        _position, micros = self._last(events.c.position <= position)
        end, _micros = self._last(events.c.recorded_at <= micros)
        return replace(self, position=max(end, position), now=Time.from_micros(micros))

    def _last(self, condition: Condition) -> Row:
        c = events.c
        latest = sa.select(c.position, c.recorded_at).where(c.tenant_id == self.head.tenant_id)
        rows = self.connection.run(latest.where(condition).order_by(c.position.desc()).limit(1))
        return rows[0] if rows else (0, 0)


def differences(
    projection: Projection, live: Target, rebuilt: Target
) -> Iterator[tuple[str, dict[str, object], str]]:
    """The rows that differ between two generations: their table, key, and what is wrong."""
    tables = [(one.table, ["record", "until"], one.within("record")) for one in projection.records]
    kinds = {one.table: one for one in projection.records}
    for plain in projection.plain_tables:
        tables.append((plain, [one.name for one in plain.primary_key][2:], [in_target(plain)]))
    for table, key, within in tables:
        names = [*key, *(name for name in table.columns.keys()[2:] if name not in key)]
        select = sa.select(*(table.c[name] for name in names)).where(*within)
        ours, theirs = (_in_order(one, select, len(key)) for one in (live, rebuilt))
        if table in kinds:
            ours, theirs = (map(partial(_repacked, kinds[table]), one) for one in (ours, theirs))
        for row_key, fault in _merge(ours, theirs, names, len(key)):
            yield table.name, dict(zip(key, row_key, strict=True)), fault
    for kind in projection.records:
        for record, until in live.run(kind.outside("record")):
            yield kind.table.name, {"record": record, "until": until}, _UNFOUNDED


def _repacked(table: RecordTable[Any], row: Row) -> Row:
    """With its state as this release would write it. One that cannot be read stays, and differs."""
    try:
        return (*row[:-1], pack(table.decode(row[-1])))
    except (ValueError, TypeError, IndexError):
        return row


def _in_order(target: Target, select: sa.Select[Row], key_length: int) -> Iterator[Row]:
    key = list(select.selected_columns)[:key_length]
    first = select.order_by(*key).limit(_CHUNK_ROWS)
    marks = [sa.bindparam(f"k{place}", type_=column.type) for place, column in enumerate(key)]
    following = first.where(sa.tuple_(*key) > sa.tuple_(*marks))
    rows = target.run(first)
    while rows:
        yield from rows
        rows = target.run(following, **{f"k{p}": rows[-1][p] for p in range(key_length)})


def _is_before(row: Row, other: Row, key_length: int) -> bool:
    try:
        return row[:key_length] < other[:key_length]
    except TypeError:  # SQLite stores any type in any column, so an edited key may be of another.
        return True


def _merge(
    live: Iterator[Row], rebuilt: Iterator[Row], names: Sequence[str], key_length: int
) -> Iterator[tuple[Row, str]]:
    ours, theirs = next(live, None), next(rebuilt, None)
    while ours or theirs:
        if ours and (not theirs or _is_before(ours, theirs, key_length)):
            yield ours[:key_length], _UNFOUNDED
            ours = next(live, None)
        elif theirs and (not ours or _is_before(theirs, ours, key_length)):
            yield theirs[:key_length], "missing"
            theirs = next(rebuilt, None)
        else:
            assert ours and theirs
            if ours != theirs:
                unequal = [name for name, a, b in zip(names, ours, theirs, strict=True) if a != b]
                yield ours[:key_length], f"differs in {', '.join(unequal)}"
            ours, theirs = next(live, None), next(rebuilt, None)
