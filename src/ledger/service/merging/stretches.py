"""One stretch of another log, and what this log already has of the records that it names."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ledger.domain.beliefs.belief_events import BeliefAmended
from ledger.domain.core.events import Entry, Event, is_merged_from
from ledger.domain.core.inputs import check, from_json
from ledger.domain.merging import translation
from ledger.domain.merging.translation import Bounds, Reference
from ledger.projections.importing import imports
from ledger.service.merging.kinds import TABLE_OF
from ledger.store.log import log
from ledger.store.models.erasure import at_positions
from ledger.store.models.records import RecordTable
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.errors import ValidationError
from ledger.wire.merges import ForeignEvent, NewMerge


@dataclass
class Source:
    """A record of the other log.

    here: what an earlier merge made of it. conflicts: the items that it raised then.
    forgotten, changed: by someone here, since that merge.
    """

    position: int
    id: str
    key: str
    here: Record | None = None
    table: RecordTable[Any] | None = None
    conflicts: tuple[Record, ...] = ()
    erased: bool = False
    forgotten: bool = False
    changed: bool = False


@dataclass
class Incoming:
    """An event that has not been merged before. `fault` says why this ledger cannot store it."""

    sent: ForeignEvent
    key: str
    source: Source
    table: RecordTable[Any]
    event: Event
    fault: str | None


class Stretch:
    """The events of one request.

    incoming: the new ones. named: the records that those are about or refer to.
    skipped: how many of its records were here.
    """

    def __init__(self, view: View, user_id: str, request: NewMerge) -> None:
        self.log = request.log
        self.incoming: list[Incoming] = []
        self.skipped = 0
        self._sources: dict[Reference, Source] = {}
        keys = [translation.key_of(user_id, sent.body_hash) for sent in request.events]
        if len(set(keys)) < len(keys):
            raise ValidationError("has the same event twice", field="events")
        for named in request.earlier:
            self._note(named.position, named.id, translation.key_of(user_id, named.body_hash))
        every = [*keys, *(source.key for source in self._sources.values())]
        known, erased = imports.records_of(view, every), imports.erased(view, every)
        for key, record in _moved_here(view, user_id, request):
            if record is None:
                erased.add(key)
            else:
                known[key] = known[key] or [record]
        for index, (sent, key) in enumerate(zip(request.events, keys, strict=True)):
            try:
                self._take(view, sent, key, is_known=bool(known[key]))
            except ValidationError as error:
                raise error.within(f"events[{index}]") from None
        self.named = list({source.position: source for source in self._named()}.values())
        self._find(view, known, erased)

    def source(self, reference: Reference) -> Source | None:
        return self._sources.get(reference)

    def is_from_its_log(self, record: Record) -> bool:
        return is_merged_from(self.log, record)

    def _note(self, position: int, record_id: str, key: str) -> None:
        if position in self._sources or record_id in self._sources:
            raise ValidationError(f"the record at position {position} is given twice")
        self._sources[position] = self._sources[record_id] = Source(position, record_id, key)

    def _take(self, view: View, sent: ForeignEvent, key: str, *, is_known: bool) -> None:
        if (table := TABLE_OF.get(sent.type)) is None:
            raise ValidationError("is not of a kind that can be merged", field="type")
        row = (sent.position, sent.record, sent.type, sent.version, 0, b"", b"", sent.body)
        event = view.catalog.entries([row])[0].event
        if event.STARTS_RECORD:
            self._note(sent.record, event.id, key)
            self.skipped += is_known
        if (source := self._sources.get(sent.record)) is None:
            raise ValidationError("is in neither `earlier` nor an event before", field="record")
        if event.STARTS_RECORD:
            source.table = table
        if not is_known:
            self.incoming.append(
                Incoming(sent, key, source, table, event, _fault(view, sent, event))
            )

    def _find(self, view: View, known: dict[str, list[int]], erased: set[str]) -> None:
        """Only the records that a new event names are read."""
        named = self.named
        positions = [position for source in named for position in known[source.key]]
        found = {own.record.position: own for own in at_positions(view, positions)}
        events = _events_made_here(view, list(found))
        for source in named:
            source.erased = source.key in erased
            if own := [found[position] for position in known[source.key] if position in found]:
                source.table, source.here = own[0]
                source.conflicts = tuple(item.record for item in own[1:])
                for entry in events[source.here.position]:
                    source.forgotten |= getattr(entry.event, "forgotten", False)
                    source.changed |= not isinstance(entry.event, BeliefAmended)

    def _named(self) -> Iterator[Source]:
        for incoming in self.incoming:
            yield incoming.source
            for _field, reference in (
                () if incoming.fault else translation.references(incoming.event)
            ):
                if source := self.source(reference):
                    yield source


def _moved_here(view: View, user_id: str, request: NewMerge) -> Iterator[tuple[str, int | None]]:
    """This log may have begun as a copy of the other. Gives the key and the record of each of
    the user's events that both have, and no record for one that has been erased here.
    """
    hashes = {own.position: own.body_hash for own in request.events}
    hashes |= {own.position: own.body_hash for own in request.earlier}
    for stored in log.at(view.connection, view.head.tenant_id, [*hashes]) if hashes else ():
        if stored.body_hash.hex() == hashes[stored.position]:
            key = translation.key_of(user_id, hashes[stored.position])
            if stored.body is None:
                yield key, None
            elif view.catalog.entries([stored])[0].event.owner.user_id == user_id:
                yield key, stored.record


def _fault(view: View, sent: ForeignEvent, event: Event) -> str | None:
    """The other ledger may have had higher limits, and a caller may send what no ledger wrote."""
    limits = view.settings.limits
    try:
        check(from_json(Bounds, sent.body, limits), limits)
        check(event, limits)
        list(translation.references(event))
    except (ValidationError, ValueError) as error:
        return str(error)
    return None


def _events_made_here(view: View, records: list[int]) -> dict[int, list[Entry]]:
    connection, tenant_id = view.connection, view.head.tenant_id
    later = {*log.positions_of(connection, tenant_id, records)} - {*records} if records else ()
    events = defaultdict(list)
    for entry in view.catalog.entries(log.at(connection, tenant_id, [*later]) if later else ()):
        if entry.event.actor.merged_from is None:
            events[entry.record].append(entry)
    return events
