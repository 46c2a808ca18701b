"""Appending to logs, inside a transaction that holds their heads."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ledger.domain.core.events import Entry, Event
from ledger.domain.ids import minted_id, position_in
from ledger.store.db.database import Connection
from ledger.store.db.pending import Pending
from ledger.store.db.schema import events
from ledger.store.db.sql import Row
from ledger.store.log import log, tenants
from ledger.store.log.receipts import Receipts
from ledger.store.log.tenants import Head
from ledger.store.models import unit_of_work
from ledger.store.models.projection import Batch, Catalog, save
from ledger.store.models.records import R, RecordTable
from ledger.store.models.unit_of_work import UnitOfWork
from ledger.wire.codec import encode
from ledger.wire.errors import LedgerError
from ledger.wire.time import Time


class Appender:
    """The end of one tenant's log. `head` is as far as the database has it."""

    def __init__(self, connection: Connection, catalog: Catalog, head: Head) -> None:
        self.connection = connection
        self.catalog = catalog
        self.head = head
        self.position = head.position
        self.receipts = Receipts(connection, head.tenant_id)
        self.units: dict[RecordTable[Any], UnitOfWork[Any]] = {}
        self._entries: list[Entry] = []
        self._bodies: list[bytes] = []
        self._id_suffix = os.urandom(4).hex()
        self._first_time: Time | None = None

    @property
    def recorded_at(self) -> int:
        return self._entries[-1].recorded_at.micros if self._entries else self.head.recorded_at

    def first_time(self, clock: Callable[[], int]) -> Time:
        """One time for all the commands that prepare, before any has its own."""
        if self._first_time is None:
            self._first_time = self.next_time(clock())
        return self._first_time

    def next_time(self, clock_micros: int) -> Time:
        """Later than the command before, even if the clock stepped back."""
        return Time.from_micros(max(clock_micros, self.recorded_at + 1))

    def unit(self, table: RecordTable[R]) -> UnitOfWork[R]:
        found = self.units.get(table)
        if found is None:
            generation = self.head.live(self.catalog.projection_of[table].name).generation
            found = UnitOfWork(self.connection, table, self.head.tenant_id, generation)
            self.units[table] = found
        return found

    def mint(self, prefix: str, after: int = 0) -> str:
        return minted_id(prefix, self.position + 1 + after, self._id_suffix)

    def append(self, event: Event, time: Time) -> Entry:
        position = record = self.position + 1
        table = self.catalog.table_of.get(type(event))
        if not event.STARTS_RECORD:
            known = self.unit(table).get(event.id) if table else None
            if known is None:
                raise LookupError(f"{event.TYPE} is about a record that does not exist")
            record = known.position
        elif table and table.prefix and position_in(event.id, table.prefix) != position:
            raise LookupError(f"the id of this {event.TYPE} was minted for another position")
        entry, body = Entry(position, record, time, event), encode(event)
        if table is not None:
            (self.units.get(table) or self.unit(table)).apply(entry)
        self._entries.append(entry)
        self._bodies.append(body)
        self.position = position
        return entry

    def undo_after(self, position: int) -> bool:
        """Take back the later events. False if some are already in the database."""
        kept = position - self.head.position
        if kept < 0:
            return False
        del self._entries[kept:], self._bodies[kept:]
        self.position = position
        for one in self.units.values():
            one.undo_after(position)
        return True

    def flush(self) -> None:
        """Write what waits, so that queries in this transaction see it."""
        flush(self.connection, [self])

    def _sealed(self) -> list[Row]:
        return log.seal(self.head.tenant_id, self._entries, self._bodies) if self._entries else []

    def _save(self, pending: Pending) -> bool:
        self.receipts.save(pending)
        if not self._entries:
            return False
        head = self.head
        span, types = (head.position, self.position), {one.event.TYPE for one in self._entries}
        for projection in self.catalog.inline_readers(frozenset(types)):
            target = self.catalog.target(self.connection, head, projection)
            save(projection, Batch(target, *span, self._entries, self.units, pending))
        self.head = head._replace(position=self.position, recorded_at=self.recorded_at)
        self._entries, self._bodies = [], []
        return True


def lock(connection: Connection, catalog: Catalog, tenant_ids: Sequence[int]) -> list[Appender]:
    return [Appender(connection, catalog, head) for head in tenants.lock(connection, tenant_ids)]


def load(
    connection: Connection, appenders: Sequence[Appender], stages: Sequence[Iterator[None]]
) -> None:
    """Step commands' preparations together, loading what they all want after each step."""
    while stages := _advance(stages):
        unit_of_work.load(
            connection, (one for appender in appenders for one in appender.units.values())
        )


def flush(connection: Connection, appenders: Sequence[Appender]) -> None:
    pending = Pending()
    with connection.streaming():
        if rows := [row for appender in appenders for row in appender._sealed()]:
            connection.insert(events, rows)
        moved = [appender.head for appender in appenders if appender._save(pending)]
        pending.write(connection)
    if moved:
        tenants.advance(connection, moved)


def _advance(stages: Sequence[Iterator[None]]) -> list[Iterator[None]]:
    """Gives those that have not ended."""
    going = []
    for stage in stages:
        try:
            if next(stage, True) is None:
                going.append(stage)
        except LedgerError:  # A refusal comes again when the command runs.
            continue
    return going
