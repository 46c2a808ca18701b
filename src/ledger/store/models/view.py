"""One tenant's read models, as one scope sees them at one position."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.domain.ids import position_in
from ledger.settings import Settings
from ledger.store.db.database import Connection
from ledger.store.log import log
from ledger.store.log.tenants import Head
from ledger.store.models.projection import Catalog, Projection, Target
from ledger.store.models.records import R, RecordTable
from ledger.store.models.rows import Rows
from ledger.wire.common import Record
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.keys import Role
from ledger.wire.time import Time


@dataclass(slots=True)
class View:
    """One tenant's read models, as one scope sees them at one position.

    `now` is the time that the view stands at: for a view of the past, that past time.

    With `on_behalf`, the caller is not the scope's user, and has only named them in its call.
    """

    connection: Connection
    catalog: Catalog
    settings: Settings
    head: Head
    scope: Scope
    position: int
    now: Time
    on_behalf: bool = False
    role: Role = "reader"

    @property
    def is_past(self) -> bool:
        return self.position < self.head.position

    def rows(self, table: RecordTable[R]) -> Rows[R]:
        """The only way to query a record table, so no query lacks the scope."""
        target = self.target(self.catalog.projection_of[table])
        return Rows(table, target, self.scope, self.position, self.is_past)

    def target(self, projection: Projection) -> Target:
        return self.catalog.target(self.connection, self.head, projection)

    def find(self, table: RecordTable[R], record_id: str) -> R | None:
        if not table.is_open_to(self.role, self.scope):
            return None
        if table.prefix is None:
            return self.rows(table).where(id=record_id).first()
        record = position_in(record_id, table.prefix)
        found = None if record is None else self.rows(table).where(record=record).first()
        return found if found is not None and found.id == record_id else None

    def get(self, table: RecordTable[R], record_id: str) -> R:
        found = self.find(table, record_id)
        if found is None:
            raise NotFoundError(f"no {table.kind} has the id {record_id}")
        return found

    def find_any(self, record_id: str) -> tuple[RecordTable[Any], Record] | None:
        """The record with this id, whatever its kind."""
        for table in self.catalog.tables_by_lookup_cost:
            if (found := self.find(table, record_id)) is not None:
                return table, found
        return None

    def found_among(self, record_ids: Collection[str]) -> set[str]:
        """Those that name a record in scope."""
        return set(self.find_all(record_ids))

    def in_tenant(self, record_ids: Collection[str]) -> dict[str, Record]:
        return replace(self, scope=WHOLE_TENANT, role="admin").find_all(record_ids)

    def find_all(self, record_ids: Collection[str]) -> dict[str, Record]:
        """By id, those in scope. Minted ids cost one statement for each kind."""
        found: dict[str, Record] = {}
        for table in self.catalog.tables:
            if (prefix := table.prefix) and table.is_open_to(self.role, self.scope):
                minted = [position_in(one, prefix) for one in record_ids if one.startswith(prefix)]
                if records := [record for record in minted if record is not None]:
                    found |= {one.id: one for one in self.rows(table).at(records)}
        for record_id in sorted(record_ids):
            if record_id not in found and (other := self.find_any(record_id)) is not None:
                found[record_id] = other[1]
        return {one: found[one] for one in record_ids if one in found}

    def view(self) -> "View":
        return self

    def last_position_at(self, time: Time) -> int:
        return log.last_position_at(self.connection, self.head, time.micros)

    def at_time(self, time: Time) -> "View":
        return self._at(self.last_position_at(time), time)

    def at_position(self, position: int, field: str = "as_of_position") -> "View":
        """A position inside a command stands for that command's end."""
        if position > self.head.position:
            raise ValidationError(f"is past the head, {self.head.position}", field=field)
        end, micros = log.end_of_command(self.connection, self.head, position)
        return self._at(end, Time.from_micros(micros))

    def _at(self, position: int, now: Time) -> "View":
        return replace(self, position=position, now=now)
