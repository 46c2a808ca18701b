"""Reads an export, and cuts one user's part of it into the requests of a merge."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from ledger.audit.lines import ExportLine
from ledger.audit.verify import Export
from ledger.domain.core.events import Event
from ledger.domain.merging import translation
from ledger.domain.merging.translation import Reference
from ledger.service.audit.export_import import require_whole, stored_of
from ledger.service.merging.kinds import TABLE_OF
from ledger.store.models.projection import Catalog
from ledger.wire.errors import ValidationError
from ledger.wire.merges import ForeignEvent, ForeignRecord, NewMerge
from ledger.wire.time import Time

_STRETCH_EVENTS = 500
_STRETCH_BYTES = 2**19
_STRETCH_EARLIER = 5000
_USERS_NAMED = 10


@dataclass(slots=True)
class _Outline:
    """A record of the file. `last` is the position of its last event."""

    position: int
    id: str
    body_hash: str
    kind: str
    user_id: str | None
    last: int
    before_last: int = 0
    forgetting: ExportLine | None = None


class MergeFile:
    """An export, read and verified to its end before anything is sent."""

    def __init__(self, file: IO[bytes], catalog: Catalog) -> None:
        self._file, self._catalog = file, catalog
        self._records: dict[int, _Outline] = {}
        self._erased: list[str] = []
        self._left_out: Counter[str] = Counter()
        export = Export(file)
        for line, event in self._events(export):
            self._note(line, event)
        self.report = export.report
        require_whole(self.report)
        self._by_id = {record.id: record for record in self._records.values()}

    def user_for(self, user_id: str, from_user: str | None) -> str | None:
        """Whose records are taken. Those of no user always are."""
        users = sorted({record.user_id for record in self._records.values() if record.user_id})
        if from_user is None and len(users) < 2:
            return users[0] if users else None
        if (chosen := from_user or user_id) in users:
            return chosen
        raise ValidationError(
            f"the file has no user {chosen}. Say with --from-user whose records to merge: "
            + (", ".join(users[:_USERS_NAMED]) or "it has no users")
        )

    def kinds(self, from_user: str | None) -> Counter[str]:
        """The records that are sent, by kind."""
        return Counter(own.kind for own in self._records.values() if _is_of(own, from_user))

    def left_out(self, from_user: str | None) -> Counter[str]:
        """The records that are not sent, by reason."""
        others = len(self._records) - self.kinds(from_user).total()
        counts = {"another user's": others, "erased in the file": len(self._erased)}
        return self._left_out + Counter(counts)

    def requests(self, user_id: str, from_user: str | None) -> Iterator[tuple[NewMerge, int]]:
        """Each with the position that it reaches. None ends before a record that it names."""

        def request() -> NewMerge:
            return NewMerge(log=self.report.origin, user_id=user_id, from_user=from_user)

        for start in range(0, len(self._erased), _STRETCH_EVENTS):
            erasures = request()
            erasures.erased = self._erased[start : start + _STRETCH_EVENTS]
            yield erasures, 0
        stretch, reached = _Stretch(request()), 0
        for line, event in self._events(Export(self._file)):
            record = self._records.get(line.record)
            if event is None or record is None or not _is_of(record, from_user):
                continue
            if record.forgetting and line.position == record.last:
                continue
            if stretch.ends_before(line):
                yield stretch.request, reached
                stretch = _Stretch(request())
            named = (self._find(name) for _field, name in translation.references(event))
            stretch.add(line, record, [own for own in named if own and _is_of(own, from_user)])
            # What was forgotten is retracted as it arrives, and not when the merge gets that far.
            if record.forgetting and line.position == record.before_last:
                stretch.request.events.append(_as_sent(record.forgetting, record))
            reached = line.position
        yield stretch.request, self.report.events

    def _events(self, export: Export) -> Iterator[tuple[ExportLine, Event | None]]:
        for lines in export.events():
            events = {own.position: own.event for own in self._catalog.entries(stored_of(lines))}
            yield from ((line, events.get(line.position)) for line in lines)

    def _note(self, line: ExportLine, event: Event | None) -> None:
        starts, table = line.position == line.record, TABLE_OF.get(line.type)
        if table is None:
            if starts and (other := self._catalog.table_of_type.get(line.type)):
                self._left_out[f"{other.kind}, a kind that stays with its ledger"] += 1
        elif event is None:
            self._erased += [line.body_hash] if starts else []
        elif starts:
            self._records[line.record] = _Outline(
                line.record, event.id, line.body_hash, table.kind, event.owner.user_id, line.record
            )
        elif record := self._records.get(line.record):
            record.user_id = record.user_id or event.owner.user_id
            record.before_last, record.last = record.last, line.position
            record.forgetting = line if getattr(event, "forgotten", False) else None

    def _find(self, reference: Reference) -> _Outline | None:
        if isinstance(reference, str):
            return self._by_id.get(reference)
        return self._records.get(reference)


class _Stretch:
    def __init__(self, request: NewMerge) -> None:
        self.request = request
        self._named: set[int] = set()
        self._bytes = self._awaited = 0
        self._time = ""

    def ends_before(self, line: ExportLine) -> bool:
        """A command is cut only if it is large, since the parts of a turn belong together."""
        fullness = max(
            len(self.request.events) / _STRETCH_EVENTS,
            len(self.request.earlier) / _STRETCH_EARLIER,
            self._bytes / _STRETCH_BYTES,
        )
        is_full = fullness >= (4 if line.recorded_at == self._time else 1)
        return is_full and line.position > self._awaited

    def add(self, line: ExportLine, record: _Outline, named: list[_Outline]) -> None:
        for own in (record, *named):
            self._awaited = max(self._awaited, own.position)
            if own.position < line.position and own.position not in self._named:
                self.request.earlier.append(ForeignRecord(own.position, own.id, own.body_hash))
            self._named.add(own.position)
        self.request.events.append(_as_sent(line, record))
        self._bytes, self._time = self._bytes + len(line.body or ""), line.recorded_at


def _is_of(record: _Outline, user_id: str | None) -> bool:
    return record.user_id in (None, user_id)


def _as_sent(line: ExportLine, record: _Outline) -> ForeignEvent:
    return ForeignEvent(
        position=line.position,
        record=line.record,
        type=line.type,
        version=line.version,
        recorded_at=Time.of(line.recorded_at),
        body_hash=line.body_hash,
        body=line.body or "",
        last=line.position == record.last,
    )
