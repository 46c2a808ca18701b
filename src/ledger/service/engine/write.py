"""What a use case that writes has to work with."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from ledger.domain.core.events import Actor, Event
from ledger.domain.core.names import edge_space_error, has_edge_space
from ledger.domain.core.scope import WHOLE_TENANT, Owner, Scope
from ledger.domain.ids import Mint
from ledger.service.engine.callers import Caller
from ledger.settings import Settings
from ledger.store.models import names
from ledger.store.models.records import R, RecordTable
from ledger.store.models.view import View
from ledger.store.running.appender import Appender
from ledger.wire.common import Record
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.time import Time


class Write:
    """One command's turn at the end of the log, under the head's lock. Do nothing slow in it.

    Lookups go through the transaction's units of work, and so see earlier commands.
    `shown` has the records that the reply tells of, and `user_named` a user whom it names apart
    from those. Erasing any of them also erases the receipt.
    """

    def __init__(
        self,
        appender: Appender,
        caller: Caller,
        settings: Settings,
        now: Time,
        scope: Scope | None = None,
    ) -> None:
        self.appender = appender
        self.caller = caller
        self.scope = scope or caller.scope
        self.settings = settings
        self.now = now
        self.unit = appender.unit
        self.created = False
        self.shown: set[int] = set()
        self.user_named: str | None = None
        self.import_key: str | None = None
        self._actor = self._actor_in(caller.scope)
        self._allowed: set[Owner] = set()

    def mint(self, table: RecordTable[Any]) -> Mint:
        assert table.prefix is not None
        return partial(self.appender.mint, table.prefix)

    def emit(self, events: Sequence[Event], scope: Scope | None = None) -> None:
        """Append a rule's result. `scope` is that of a batch's item, where it is narrower."""
        for event in events:
            if event.STARTS_RECORD:
                self.check_owner(event.owner)
        actor = self._actor if scope is None or scope is self.scope else self._actor_in(scope)
        if self.import_key is not None and events:
            next((e for e in events if e.STARTS_RECORD), events[0]).import_key = self.import_key
            self.import_key = None
        for event in events:
            event.actor = actor
            self.shown.add(self.appender.append(event, self.now).record)
            self.created |= event.STARTS_RECORD

    def check_owner(self, owner: Owner) -> None:
        """Refuse a new id with a space at either end. One that is already stored stays usable."""
        if owner in self._allowed:
            return
        for field, name in (("user_id", owner.user_id), ("agent_id", owner.agent_id)):
            if name is not None and has_edge_space(name):
                view = self._unflushed_view(WHOLE_TENANT)
                places = [(table, field) for table in view.catalog.tables]
                if not (names.is_stored(view, places, name) or name in names.on_keys(view, field)):
                    raise edge_space_error(name, field)
        self.allow_owner(owner)

    def allow_owner(self, owner: Owner) -> None:
        """For a record that the ledger accepted before, and that a restore has lost."""
        self._allowed.add(owner)

    def view(self, scope: Scope | None = None) -> View:
        """For queries that no lookup answers. It costs the group a flush, so prefer lookups."""
        self.appender.flush()
        return self._unflushed_view(scope or self.scope)

    def find(self, table: RecordTable[R], record_id: str, scope: Scope | None = None) -> R | None:
        found = self.unit(table).get(record_id)
        if found is None:
            return None
        common = table.common is not None and table.common(found)
        return found if (scope or self.scope).sees(found, common=common) else None

    def get(self, table: RecordTable[R], record_id: str) -> R:
        found = self.find(table, record_id)
        if found is None:
            raise NotFoundError(f"no {table.kind} has the id {record_id}")
        return found

    def get_to_change(self, table: RecordTable[R], record_id: str) -> R:
        found = self.get(table, record_id)
        self.scope.require_change(found)
        return found

    def written(self, table: RecordTable[R], record_id: str) -> R:
        """A record as this command has left it."""
        found = self.unit(table).get(record_id)
        assert found is not None
        return found

    def want_any(self, record_ids: Iterable[str]) -> None:
        for record_id in record_ids:
            for table in self.appender.catalog.tables:
                self.unit(table).want_id(record_id)

    def find_any(self, record_id: str, scope: Scope | None = None) -> Record | None:
        """The record with this id, whatever its kind."""
        for table in self.appender.catalog.tables_by_lookup_cost:
            found: Record | None = self.find(table, record_id, scope)
            if found is not None:
                return found
        return None

    def referred_to(
        self, ids: Sequence[str], field: str, scope: Scope | None = None
    ) -> list[Record]:
        """An id that a write refers to must be visible to the writer."""
        records = []
        for record_id in ids:
            found = self._in_sight(record_id, scope or self.scope)
            if found is None:
                raise ValidationError(f"no record has the id {record_id}", field=field)
            records.append(found)
        return records

    def found_among(self, record_ids: Collection[str]) -> set[str]:
        return {one for one in record_ids if self._in_sight(one, self.scope) is not None}

    def in_tenant(self, record_ids: Collection[str]) -> dict[str, Record]:
        found = ((one, self.find_any(one, WHOLE_TENANT)) for one in record_ids)
        return {one: record for one, record in found if record is not None}

    def _in_sight(self, record_id: str, scope: Scope) -> Record | None:
        """As `find_any`, less the confidential records that this caller may not look up."""
        for table in self.appender.catalog.tables_by_lookup_cost:
            found: Record | None = self.find(table, record_id, scope)
            if found is not None and table.is_open_to(self.caller.credential.role, scope):
                return found
        return None

    def _unflushed_view(self, scope: Scope) -> View:
        appender = self.appender
        return View(
            appender.connection,
            appender.catalog,
            self.settings,
            appender.head,
            scope,
            appender.position,
            self.now,
            role=self.caller.credential.role,
        )

    def _actor_in(self, scope: Scope) -> Actor:
        caller = self.caller
        return Actor(caller.credential.key_id, scope.user_id, scope.agent_id, caller.request_id)
