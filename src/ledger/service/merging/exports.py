"""Reads an export, and cuts one user's part of it into the requests of a merge."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import IO

from msgspec.structs import replace

from ledger.audit.lines import ExportLine
from ledger.audit.verify import Export
from ledger.domain.beliefs.belief_events import BeliefRestored
from ledger.domain.core.events import Event
from ledger.domain.intake.intake_events import IntakeDecided, IntakeResolved
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.domain.merging import blanks, translation
from ledger.domain.merging.translation import Reference
from ledger.service.audit.export_import import require_whole, stored_of
from ledger.service.merging.kinds import TABLE_OF
from ledger.store.models.projection import Catalog
from ledger.wire.codec import encode
from ledger.wire.errors import ValidationError
from ledger.wire.merges import ForeignEvent, ForeignRecord, NewMerge
from ledger.wire.time import Time

_STRETCH_EVENTS = 500
_STRETCH_BYTES = 2**19
_STRETCH_EARLIER = 5000
_USERS_NAMED = 10


@dataclass(slots=True)
class _Outline:
    """A record of the file. `last` is the position of its last event.

    forgetting: that event, if it forgets the record. is_blank: its text is not sent.
    """

    position: int
    id: str
    body_hash: str
    kind: str
    user_id: str | None
    last: int
    before_last: int = 0
    forgetting: ForeignEvent | None = None
    is_blank: bool = False


class MergeFile:
    """An export, read and verified to its end before anything is sent."""

    def __init__(self, file: IO[bytes], catalog: Catalog) -> None:
        self._file, self._catalog = file, catalog
        self._records: dict[int, _Outline] = {}
        self._erased: list[str] = []
        self._left_out: Counter[str] = Counter()
        self._quoted: dict[int, list[Reference]] = {}
        self._held: set[int] = set()
        self._resolved_at: dict[int, str] = {}
        self._forgets: set[str] = set()
        """The times of the commands that forgot something."""
        export = Export(file)
        for line, event in self._events(export):
            self._note(line, event)
        self.report = export.report
        require_whole(self.report)
        self._by_id = {record.id: record for record in self._records.values()}
        self._blank_quotes()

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
        for line, event in self._for_user(user_id):
            record = self._records.get(line.record)
            if event is None or record is None or not _is_of(record, from_user):
                continue
            if record.forgetting and line.position == record.last:
                continue
            if stretch.ends_before(line):
                yield stretch.request, reached
                stretch = _Stretch(request())
            named = (self._find(name) for _field, name in translation.references(event))
            related = [own for own in named if own and _is_of(own, from_user)]
            stretch.add(line, _as_sent(line, event, record), [record, *related])
            # What was forgotten is retracted as it arrives, and not when the merge gets that far.
            if record.forgetting and line.position == record.before_last:
                stretch.request.events.append(record.forgetting)
            reached = line.position
        yield stretch.request, self.report.events

    def _events(self, export: Export) -> Iterator[tuple[ExportLine, Event | None]]:
        for lines in export.events():
            events = {own.position: own.event for own in self._catalog.entries(stored_of(lines))}
            yield from ((line, events.get(line.position)) for line in lines)

    def _for_user(self, user_id: str) -> Iterator[tuple[ExportLine, Event | None]]:
        """The other ledger cannot work out a blank turn's digest, so that is done here."""
        for _message, group in groupby(self._events(Export(self._file)), _message_or_position):
            together = list(group)
            parts = [event for _line, event in together if isinstance(event, TurnRecorded)]
            digest = None
            for line, event in together:
                if isinstance(event, TurnRecorded) and self._records[line.record].is_blank:
                    digest = digest or blanks.digest_for(user_id, parts)
                    yield line, replace(event, digest=digest)
                else:
                    yield line, event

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
            if isinstance(event, IntakeDecided):
                self._held |= {line.record} if event.status == "conflict" else set()
                self._quoted[line.record] = [name for _, name in translation.references(event)]
        elif record := self._records.get(line.record):
            record.user_id = record.user_id or event.owner.user_id
            record.before_last, record.last = record.last, line.position
            self._note_change(line, event, record)

    def _note_change(self, line: ExportLine, event: Event, record: _Outline) -> None:
        record.forgetting = None
        if line.type.endswith(".retracted"):
            record.is_blank = True
            if getattr(event, "forgotten", False):
                record.forgetting = _as_sent(line, event, record)
                self._forgets.add(line.recorded_at)
        elif isinstance(event, BeliefRestored):
            record.is_blank = event.status == "retracted"
        elif isinstance(event, IntakeResolved):
            self._held.discard(record.position)
            self._quoted[record.position] += [event.belief_id] if event.belief_id else []
            self._resolved_at[record.position] = line.recorded_at

    def _blank_quotes(self) -> None:
        """A settled proposal repeats its turn and its belief. One that a forget settled did too."""
        for position, names in self._quoted.items():
            if position not in self._held:
                quoted = filter(None, map(self._find, names))
                was_forgotten = self._resolved_at.get(position) in self._forgets
                self._records[position].is_blank = was_forgotten or any(
                    record.is_blank for record in quoted
                )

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

    def add(self, line: ExportLine, sent: ForeignEvent, named: list[_Outline]) -> None:
        for own in named:
            self._awaited = max(self._awaited, own.position)
            if own.position < line.position and own.position not in self._named:
                self.request.earlier.append(ForeignRecord(own.position, own.id, own.body_hash))
            self._named.add(own.position)
        self.request.events.append(sent)
        self._bytes, self._time = self._bytes + len(line.body or ""), line.recorded_at


def _is_of(record: _Outline, user_id: str | None) -> bool:
    return record.user_id in (None, user_id)


def _message_or_position(pair: tuple[ExportLine, Event | None]) -> object:
    line, event = pair
    return blanks.message_of(event) if isinstance(event, TurnRecorded) else line.position


def _as_sent(line: ExportLine, event: Event, record: _Outline) -> ForeignEvent:
    version, body = line.version, line.body or ""
    if record.is_blank:
        version, body = event.VERSION, encode(blanks.blanked(event)).decode()
    return ForeignEvent(
        position=line.position,
        record=line.record,
        type=line.type,
        version=version,
        recorded_at=Time.of(line.recorded_at),
        body_hash=line.body_hash,
        body=body,
        last=line.position == record.last,
    )
