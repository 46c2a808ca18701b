"""The unit of work: the records of one table that a transaction has read or changed.

Commands decide against it, so each sees the effects of those before it without a round trip to
the database. Saving turns the changes into versions.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any, Generic, TypeVar

from msgspec import Struct

from ledger.domain.core.events import Entry
from ledger.domain.core.validity import ALWAYS, FOREVER
from ledger.domain.ids import position_in
from ledger.store.db.database import Connection, Probe
from ledger.store.db.pending import Pending
from ledger.store.db.sql import Row
from ledger.store.models.records import CURRENT, R, RecordTable
from ledger.store.states import pack

T = TypeVar("T")


class Lookup(Generic[R]):
    """Finds current records by the `equal` columns of an index, and a floor on one more.

    below: a fixed ceiling on that one.
    most: it reads no more for a key. Ask with `UnitOfWork.few`.
    """

    def __init__(
        self,
        table: RecordTable[R],
        index: str,
        *equal: str,
        at_least: str | None = None,
        below: int | None = None,
        most: int | None = None,
    ) -> None:
        self.table = table
        comparisons = [(column, "=") for column in ("tenant_id", "generation", *equal)]
        ceiling = "" if below is None else f" AND {at_least} < {below}"
        self.probe = Probe(
            table.table,
            ("tenant_id", "state"),
            (*comparisons, (at_least, ">=")) if at_least else tuple(comparisons),
            f"until = {CURRENT} AND {table.hint_sql(index)}{ceiling}",
            most,
            at_least,
        )
        self.ranged = at_least is not None
        places = [table.searchable.index(column) for column in equal if column != "record"]
        self.key_of: Callable[[Row], Row] = (
            itemgetter(*places) if len(places) > 1 else lambda row: tuple([row[p] for p in places])
        )


class Step(Struct, Generic[R], gc=False):
    """One event's effect on one record."""

    position: int
    before: R | None
    after: R
    row: Row


_BY_RECORD: dict[RecordTable[Any], Lookup[Any]] = {}
_BY_ID: dict[RecordTable[Any], Lookup[Any]] = {}


class UnitOfWork(Generic[R]):
    def __init__(
        self, connection: Connection, table: RecordTable[R], tenant_id: int, generation: int
    ) -> None:
        self.table = table
        self.steps: list[Step[R]] = []
        self._connection = connection
        self._place = (tenant_id, generation)
        self._held: dict[int, R] = {}
        self._buckets: dict[Lookup[R], dict[Row, dict[int, None]]] = {}
        self._rows: dict[int, Row] = {}
        self._asked: dict[Lookup[R], dict[Row, int]] = defaultdict(dict)
        self._wanted: dict[Lookup[R], dict[Row, Row]] = defaultdict(dict)
        self._unfiled: list[int] = []
        self._counts: Counter[tuple[Lookup[R], Row]] = Counter()
        self._watchers: list[Callable[[int, R | None], None]] = []
        self._parts: dict[object, Any] = {}
        if table not in _BY_RECORD:
            if table.prefix is None:
                _BY_ID[table] = Lookup(table, "id", "id")
            _BY_RECORD[table] = Lookup(table, "record", "record")

    def want(self, lookup: Lookup[R], key: Row, floor: int = ALWAYS) -> None:
        """Note what will be looked up, so that `load` reads it all in one statement."""
        asked = self._asked[lookup]
        if floor < asked.get(key, FOREVER + 1):
            asked[key] = floor
            self._wanted[lookup][key] = (
                (*self._place, *key, floor) if lookup.ranged else (*self._place, *key)
            )

    def want_id(self, record_id: str) -> None:
        if self.table.prefix is None:
            self.want(_BY_ID[self.table], (record_id,))
        elif (record := position_in(record_id, self.table.prefix)) is not None:
            self.want_record(record)

    def want_record(self, record: int) -> None:
        if record not in self._held:
            self.want(_BY_RECORD[self.table], (record,))

    def find(self, lookup: Lookup[R], key: Row, floor: int = ALWAYS) -> list[R]:
        """The records with this key, oldest first. Some may be out of the range."""
        bucket = self._bucket(lookup, key, floor)
        if not bucket:
            return []
        return [
            self._held[record]
            for record in sorted(bucket)
            if record in self._held and lookup.key_of(self._rows[record]) == key
        ]

    def few(self, lookup: Lookup[R], key: Row, floor: int) -> list[R] | None:
        """As `find`, but None if there may be more than the lookup's `most`."""
        if self._counts and self.is_cut(lookup, key):
            return None
        bucket = self._bucket(lookup, key, floor) or ()
        if len(bucket) > (lookup.probe.most or 0) or self.is_cut(lookup, key):
            return None
        return self.find(lookup, key, floor) if bucket else []

    def is_cut(self, lookup: Lookup[R], key: Row) -> bool:
        """Whether the lookup's `most` may have left records unread."""
        return self._counts.get((lookup, key), 0) >= (lookup.probe.most or 0)

    def part(self, make: Callable[["UnitOfWork[R]"], T]) -> T:
        """This unit's one instance of something, made on first use."""
        if make not in self._parts:
            self._parts[make] = make(self)
        made: T = self._parts[make]
        return made

    def watch(self, watcher: Callable[[int, R | None], None]) -> None:
        """Tell it of each record held, now and as it changes. None is one that was undone."""
        self._watchers.append(watcher)
        for record, state in self._held.items():
            watcher(record, state)

    def probe(self, probe: Probe, keys: Sequence[Row]) -> list[Row]:
        """Stored rows, without this unit's changes. The keys start after the generation."""
        return self._connection.probe(probe, [(*self._place, *key) for key in keys])

    def take(self, stored: Iterable[Row]) -> None:
        """Hold what a probe gave for `record` and `state`. Its columns wait for a lookup."""
        for record, state in stored:
            if record not in self._held:
                held = self._held[record] = self.table.decode(state)
                self._unfiled.append(record)
                for watcher in self._watchers:
                    watcher(record, held)

    def read_wanted(self) -> None:
        if self._wanted:
            load(self._connection, [self])

    def get(self, record_id: str) -> R | None:
        if self.steps and (latest := self.steps[-1].after).id == record_id:
            return latest
        if self.table.prefix is None:
            return next(iter(self.find(_BY_ID[self.table], (record_id,))), None)
        record = position_in(record_id, self.table.prefix)
        found = None if record is None else self.at(record)
        return found if found is not None and found.id == record_id else None

    def at(self, record: int) -> R | None:
        if record not in self._held:
            self.want_record(record)
            self.read_wanted()
        return self._held.get(record)

    def apply(self, entry: Entry) -> R:
        before = None
        if entry.record != entry.position and (before := self.at(entry.record)) is None:
            raise LookupError(f"event {entry.position} is about a record that has no first event")
        after = self.table.evolve(before, entry)
        self.steps.append(Step(entry.position, before, after, self._hold(after)))
        return after

    def undo_after(self, position: int) -> None:
        while self.steps and self.steps[-1].position > position:
            step = self.steps.pop()
            if step.before is None:
                del self._held[step.after.position], self._rows[step.after.position]
                for watcher in self._watchers:
                    watcher(step.after.position, None)
            else:
                self._hold(step.before)

    def save(self, pending: Pending) -> None:
        table, (tenant_id, generation) = self.table, self._place
        latest: dict[int, list[Any]] = {}
        rows = pending.inserts[table.table]
        for step in self.steps:
            position, before, after = step.position, step.before, step.after
            record = after.position
            if record in latest:
                latest[record][4] = position
            elif before is not None:
                pending.statements[table.close_version].append(
                    {"tenant": tenant_id, "gen": generation, "closed": record, "at": position}
                )
            row = [tenant_id, generation, record, position, CURRENT, *step.row, pack(after)]
            latest[record] = row
            rows.append(row)
            if table.link_table is not None and (linked := table.links(after)):
                links = set(linked).difference(table.links(before) if before else ())
                pending.upserts[table.link_table] += [(*self._place, *k, record) for k in links]
        self.steps = []

    def _hold(self, state: R) -> Row:
        record = state.position
        self._held[record] = state
        row = self._rows[record] = self.table.row(state)
        for lookup, buckets in self._buckets.items():
            buckets[lookup.key_of(row)][record] = None
        for watcher in self._watchers:
            watcher(record, state)
        return row

    def _bucket(self, lookup: Lookup[R], key: Row, floor: int) -> dict[int, None] | None:
        """The records that have, or have had, this key."""
        if floor < self._asked[lookup].get(key, FOREVER + 1):
            self.want(lookup, key, floor)
        while self._unfiled:
            self._hold(self._held[self._unfiled.pop()])
        buckets = self._buckets.get(lookup)
        if buckets is None:
            buckets = self._buckets[lookup] = defaultdict(dict)
            for record, row in self._rows.items():
                buckets[lookup.key_of(row)][record] = None
        if self._wanted:
            self.read_wanted()
        return buckets.get(key)


def load(connection: Connection, units: Iterable[UnitOfWork[Any]]) -> None:
    """Read what these units want, with one statement per lookup for all tenants."""
    keys: dict[Lookup[Any], list[Row]] = defaultdict(list)
    owners: dict[tuple[Lookup[Any], int], UnitOfWork[Any]] = {}
    for unit in units:
        for lookup, wanted in unit._wanted.items():
            keys[lookup] += wanted.values()
            owners[lookup, unit._place[0]] = unit
        unit._wanted.clear()
    for lookup, sought in keys.items():
        for tenant_id, stored in connection.probe(lookup.probe, sought):
            unit, state = owners[lookup, tenant_id], lookup.table.decode(stored)
            if state.position not in unit._held:
                unit._hold(state)
            if lookup.probe.most:
                unit._counts[lookup, lookup.key_of(lookup.table.row(state))] += 1
