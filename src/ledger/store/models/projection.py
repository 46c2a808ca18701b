"""What a read model is, and the one projector that serves writes, catch-up and rebuilds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from ledger.domain.core.events import Entry, Event
from ledger.store.db.database import Connection
from ledger.store.db.pending import Pending
from ledger.store.db.sql import GENERATION, TENANT, Condition, Row
from ledger.store.log.tenants import Head, Live
from ledger.store.log.tombstones import TableRows
from ledger.store.models.records import R, RecordTable
from ledger.store.models.unit_of_work import Step, UnitOfWork
from ledger.wire.codec import decoder
from ledger.wire.common import Record
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

_EVENTS_PER_PART = 256


class Target(NamedTuple):
    """One generation of one tenant's read model, in an open transaction."""

    connection: Connection
    tenant_id: int
    generation: int

    def run(self, statement: sa.ClauseElement, **parameters: Any) -> list[Row]:
        """Run a statement that uses `TENANT` and `GENERATION`."""
        return self.connection.run(
            statement, tenant=self.tenant_id, gen=self.generation, **parameters
        )


def in_target(table: sa.FromClause) -> Condition:
    return sa.and_(table.c.tenant_id == TENANT, table.c.generation == GENERATION)


class Batch(NamedTuple):
    """The events after the position `after` up to `upto`, less the erased ones.

    stored: their rows in the log, erased ones too, if all of those have been read anyway.
    """

    target: Target
    after: int
    upto: int
    entries: Sequence[Entry]
    units: dict[RecordTable[Any], UnitOfWork[Any]]
    pending: Pending
    stored: Sequence[Row] = ()

    def steps(self, table: RecordTable[R]) -> Sequence[Step[R]]:
        return self.units[table].steps if table in self.units else ()


@dataclass(frozen=True, eq=False)
class Projection:
    """A read model. Raising `version` rebuilds it.

    records: its record tables, which fill and forget themselves.
    tables: its other tables. Their keys start with `tenant_id, generation`.
    project: fills those. It must not depend on where a batch starts or ends.
    forget: clears erased records from those, before they leave the record tables. It gives the
        tombstones that it leaves, if any.
    also_reads: events that `project` needs beyond those of `records`; None for all.
    inline: projected in the write's transaction. Otherwise it follows behind.
    """

    name: str
    version: int
    records: Sequence[RecordTable[Any]] = ()
    tables: Sequence[sa.Table] = ()
    project: Callable[[Batch], None] | None = None
    forget: Callable[[Target, Sequence[Record]], TableRows | None] | None = None
    also_reads: Sequence[type[Event]] | None = ()
    inline: bool = True

    @cached_property
    def types(self) -> list[str] | None:
        if self.also_reads is None:
            return None
        events = [*self.also_reads, *(event for table in self.records for event in table.events)]
        return sorted({event.TYPE for event in events})

    @cached_property
    def plain_tables(self) -> list[sa.Table]:
        links = [table.link_table for table in self.records if table.link_table is not None]
        return [*self.tables, *links]


class Catalog:
    """Every read model and every event type."""

    def __init__(self, projections: Sequence[Projection], log_events: Sequence[type[Event]]):
        self.projections = {projection.name: projection for projection in projections}
        if len(self.projections) != len(projections):
            raise ValueError("two read models have the same name")
        self.projection_of = {table: one for one in projections for table in one.records}
        self.tables = list(self.projection_of)
        self.tables_by_lookup_cost = sorted(self.tables, key=lambda table: table.prefix is None)
        self.table_of = {event: table for table in self.tables for event in table.events}
        self.table_of_type = {event.TYPE: table for event, table in self.table_of.items()}
        others = [event for one in projections for event in one.also_reads or ()]
        self.events = {(e.TYPE, e.VERSION): e for e in (*self.table_of, *others, *log_events)}
        self.types = sorted({name for name, _version in self.events})
        self.inline_readers = lru_cache(maxsize=256)(self._inline_readers)

    @cached_property
    def _decoders(self) -> dict[tuple[str, int], Callable[[bytes], Event]]:
        return {name: decoder(event).decode for name, event in self.events.items()}

    def _inline_readers(self, types: frozenset[str]) -> list[Projection]:
        inline = (one for one in self.projections.values() if one.inline)
        return [one for one in inline if one.types is None or not types.isdisjoint(one.types)]

    def first_generations(self) -> dict[str, Live]:
        return {name: Live(0, one.version) for name, one in self.projections.items()}

    def target(self, connection: Connection, head: Head, projection: Projection) -> Target:
        """The generation that is served."""
        return Target(connection, head.tenant_id, head.live(projection.name).generation)

    def entries(self, stored: Iterable[Row]) -> list[Entry]:
        """Decode `Stored` rows, bringing old versions up to today's and leaving out erased ones."""
        entries: list[Entry] = []
        time = Time.from_micros(0)
        for position, record, kind, version, recorded_at, _hash, _salt, body in stored:
            if body is None:
                continue
            if (decode := self._decoders.get((kind, version))) is None:
                raise ValidationError(
                    f"event {position} is {kind} version {version}, which needs a newer release"
                )
            try:
                event = decode(body)
            except ValueError as error:
                raise ValidationError(f"event {position} cannot be read: {error}") from None
            if recorded_at != time.micros:
                time = Time.from_micros(recorded_at)
            while (newer := event.upcast()) is not event:
                event = newer
            entries.append(Entry(position, record, time, event))
        return entries

    def fold(
        self,
        projection: Projection,
        target: Target,
        after: int,
        upto: int,
        entries: list[Entry],
        stored: Sequence[Row] = (),
    ) -> None:
        """Project events that are already in the log."""
        units = {
            table: UnitOfWork(target.connection, table, *target[1:]) for table in projection.records
        }
        unit_of = {event: unit for table, unit in units.items() for event in table.events}
        own = [entry for entry in entries if type(entry.event) in unit_of] if units else []
        for entry in own:
            if entry.record <= after:
                unit_of[type(entry.event)].want_record(entry.record)
        # Rows are sent in parts, for a server to store meanwhile. `project` needs every step.
        size = _EVENTS_PER_PART if projection.project is None else len(own) + 1
        with target.connection.streaming():
            for start in range(0, len(own) or 1, size):
                for entry in own[start : start + size]:
                    unit_of[type(entry.event)].apply(entry)
                pending = Pending()
                save(projection, Batch(target, after, upto, entries, units, pending, stored))
                pending.write(target.connection)


def save(projection: Projection, batch: Batch) -> None:
    """Turn a batch, whose entries have been applied to its units of work, into pending rows."""
    if projection.project is not None:
        projection.project(batch)
    for table in projection.records:
        if table in batch.units:
            batch.units[table].save(batch.pending)
