"""The order of each conversation's turns, by which a resend is known. It holds no text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ledger.domain.conversations.conversations import key_of
from ledger.domain.conversations.resends import StoredTurn
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.projections.conversations.turn_lists import ERASED, FEW_VERSIONS, LIVE, Hide, Source
from ledger.projections.memories.memories import MEMORIES
from ledger.store.db.sql import Row
from ledger.store.log import log, tenants
from ledger.store.log.tombstones import TableRows, leave
from ledger.store.models.projection import Batch, Catalog, Projection, Target
from ledger.store.models.unit_of_work import UnitOfWork
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.memories import Memory
from ledger.wire.time import Time

_CHUNK_PLACES = 32
_ALL = 2**30

_LASTS = sa.select(LIVE.last, ERASED.last)
_FORGET = sa.delete(LIVE.table).where(
    LIVE.listed, *(LIVE.table.c[one] == sa.bindparam(f"own_{one}") for one in ("place", "record"))
)


def _stored(event: TurnRecorded, record: int) -> StoredTurn:
    message_key = key_of(event.owner, event.thread, event.message_id, event.digest)
    marks = int(event.role == "user"), int(event.resent or event.from_start), int(event.replaces)
    return StoredTurn(
        event.place, record, event.digest, message_key, *marks, event.occurred_at.micros
    )


def _hiding(head: tenants.Head, conversation: str) -> Hide:
    """The empty string stands for the conversation itself."""
    return lambda value: head.keyed_hash(f"turn\0{conversation}\0{value}".encode())


def _hidden_time(hide: Hide, time: Time) -> int:
    return int(hide(str(time.micros))[:15], 16)


def _given_time(memory: Memory) -> Time | None:
    """A turn whose message had no time occurred when it was recorded."""
    return None if memory.occurred_at == memory.recorded_at else memory.occurred_at


def _project(batch: Batch) -> None:
    rows, within = batch.pending.inserts[LIVE.table], batch.target[1:]
    for entry in batch.entries:
        if isinstance(event := entry.event, TurnRecorded):
            stored = _stored(event, entry.record)
            rows += [(*within, *row) for row in LIVE.rows_of(event.conversation, stored)]


def _forget(target: Target, records: Sequence[Record]) -> TableRows | None:
    """The events still have their bodies, which say where the rows are."""
    connection, tenant_id, generation = target
    turns = {turn.position: turn for turn in records if isinstance(turn, Memory) and turn.role}
    if not turns:
        return None
    head = tenants.read(connection, tenant_id)
    gone: list[dict[str, Any]] = []
    tombstones: list[Row] = []
    firsts = log.at(connection, tenant_id, list(turns))
    for first in Catalog([], MEMORIES.events).entries(firsts):  # In today's version.
        event = first.event
        assert isinstance(event, TurnRecorded)
        stored, hide = _stored(event, first.record), _hiding(head, event.conversation)
        own = {"tenant": tenant_id, "gen": generation, "own_place": stored.place}
        for name, *_values in LIVE.rows_of(event.conversation, stored):
            gone.append({**own, "own_record": stored.record, LIVE.table.name: name})
        time = _given_time(turns[first.record])
        hidden = stored._replace(
            digest=hide(stored.digest),
            key=stored.key and hide(stored.key),
            occurred_at=None if time is None else _hidden_time(hide, time),
        )
        tombstones += [(tenant_id, *row) for row in ERASED.rows_of(hide(""), hidden)]
    connection.run_many(_FORGET, gone)
    return leave(connection, ERASED.table, tombstones)


PROJECTION = Projection(
    "conversations",
    version=1,
    tables=[LIVE.table],
    project=_project,
    forget=_forget,
    also_reads=[TurnRecorded],
)


def records_between(view: View, conversation: str, first: int, last: int) -> list[int]:
    """Every version and part of the turns in these places."""
    source = Source(LIVE, view.target(PROJECTION), conversation, str)
    return [turn.record for turn in source.turns(LIVE.span, place=first, most=last - first + 1)]


def turns_in(view: View, conversation: str, first: int, most: int = _ALL) -> list[StoredTurn]:
    """The turns in so many places, in order. Erased ones are there too, with hidden hashes."""
    sources = _sources(view, conversation)
    found = (source.turns(source.lists.span, place=first, most=most) for source in sources)
    return sorted(turn for own in found for turn in own)


def erased_records(view: View, conversation: str) -> list[int]:
    """The positions that its erased turns had."""
    sought = view.head.tenant_id, _hiding(view.head, conversation)("")
    return [StoredTurn._make(row).record for row in view.connection.probe(ERASED.whole, [sought])]


def digests_among(view: View, conversation: str, digests: Collection[str]) -> set[str]:
    """Those that one of its turns has, or had before it was erased."""
    sources = _sources(view, conversation)
    return {
        digest
        for digest in digests
        if any(source.run(source.lists.after, digest, place=-1) for source in sources)
    }


def _sources(view: View, conversation: str) -> tuple[Source, Source]:
    target, hide = view.target(PROJECTION), _hiding(view.head, conversation)
    return Source(LIVE, target, conversation, str), Source(ERASED, target, hide(""), hide)


class StoredConversation:
    """A `resends.Conversation`, read as it is asked for.

    `hashes` are the request's digests and keys: a tombstone can be compared only with those.
    """

    def __init__(
        self, view: View, memories: UnitOfWork[Memory], conversation: str, hashes: Iterable[str]
    ) -> None:
        self._hide = _hiding(view.head, conversation)
        both = live, erased = _sources(view, conversation)
        names = {"turns": live.name_of(), "turn_tombstones": erased.name_of()}
        [lasts] = view.target(PROJECTION).run(_LASTS, **names)
        self._sources = [one for one, last in zip(both, lasts, strict=True) if last is not None]
        self.length: int = max((last + 1 for last in lasts if last is not None), default=0)
        self._memories = memories
        self._chunks_read: set[int] = set()
        self._hashes = set(hashes)
        self._places: dict[int, Sequence[StoredTurn]] = {}
        self._crowded: dict[int, list[StoredTurn]] = {}

    def at(self, place: int) -> Sequence[StoredTurn]:
        if place not in self._places and place < self.length:
            self.span(place, _CHUNK_PLACES)
        return self._places.get(place, ())

    def span(self, start: int, most: int) -> list[StoredTurn]:
        read = {turn for source in self._sources for turn in self._span(source, start, most)}
        found = sorted(read)
        places = defaultdict(list)
        for stored in found:
            places[stored.place].append(stored)
        self._places |= dict.fromkeys(range(start, start + most), ()) | places
        return found

    def with_keys(self, keys: Collection[str]) -> dict[str, list[StoredTurn]]:
        read = [turn for source in self._sources if keys for turn in source.with_keys(keys)]
        found: dict[str, list[StoredTurn]] = {}
        for stored in sorted(self._revealed(read)):
            found.setdefault(stored.key or "", []).append(stored)
        for message_key, versions in found.items():
            if len(versions) > FEW_VERSIONS:
                found[message_key] = self._versions(versions[0].place)
        return found

    def next_place(self, digest: str, after: int) -> int | None:
        found = (one.run(one.lists.after, digest, place=after) for one in self._sources)
        return min((place for rows in found for (place,) in rows), default=None)

    def last_places(self, digest: str, time: Time | None, before: int, most: int) -> list[int]:
        rows: list[Row] = []
        for source in self._sources:
            lists = source.lists
            if time is None:
                rows += source.run(lists.before, digest, place=before, most=most)
            else:
                kept = time.micros if lists is LIVE else _hidden_time(self._hide, time)
                rows += source.run(lists.before_at, digest, place=before, most=most, time=kept)
        return [place for (place,) in rows]

    def memory(self, stored: StoredTurn) -> Memory | None:
        """Its neighbours are read in the same statement, since they tend to be asked for next."""
        start = stored.place - stored.place % _CHUNK_PLACES
        if start not in self._chunks_read:
            self._chunks_read.add(start)
            for place in range(start, start + _CHUNK_PLACES):
                for neighbour in self._places.get(place, ()):
                    self._memories.want_record(neighbour.record)
        return self._memories.at(stored.record)

    def was_said_at(self, stored: StoredTurn, time: Time) -> bool | None:
        if stored.occurred_at is None:
            return None
        if stored.occurred_at == time.micros or stored.occurred_at == _hidden_time(
            self._hide, time
        ):
            return True
        memory = self.memory(stored)
        if memory is None or _given_time(memory) is not None or time > memory.recorded_at:
            return False
        return None

    def _span(self, source: Source, start: int, most: int) -> list[StoredTurn]:
        """Each statement reads little more than a row a place, however many one of them has."""
        found: list[StoredTurn] = []
        end = start + most
        while start < end:
            rows = end - start + FEW_VERSIONS
            read = source.turns(source.lists.span_start, place=start, most=end - start, rows=rows)
            if source.lists is ERASED:
                read = self._revealed(read)
            if len(read) < rows:
                return found + read
            cut = read[-1].place
            found += [turn for turn in read if turn.place < cut] + self._versions(cut)
            start = cut + 1
        return found

    def _versions(self, place: int) -> list[StoredTurn]:
        """All of them, or of a turn that has many, those that bear on this request."""
        if place not in self._crowded:
            rows = FEW_VERSIONS + len(self._hashes)  # Up to here, reading is quicker than seeking.
            newest = [source.newest(place, rows) for source in self._sources]
            found = [turn for own, _is_all in newest for turn in own]
            if not all(is_all for _own, is_all in newest):
                found += self._older_versions(place)
            self._crowded[place] = sorted(set(self._revealed(found)))
        return self._crowded[place]

    def _older_versions(self, place: int) -> list[StoredTurn]:
        """The first, the last that had each text of the request, and the one that replaced it."""
        same = [
            turn
            for source in self._sources
            for digest in self._hashes
            for turn in source.turns(source.lists.newest, digest, place=place, rows=1)
        ]
        return same + [
            turn
            for source in self._sources
            for record in {0, *(turn.record for turn in same)}
            for turn in source.turns(source.lists.next_version, place=place, record=record)
        ]

    def _revealed(self, turns: list[StoredTurn]) -> list[StoredTurn]:
        """With the request's own hashes in place of the hidden ones of tombstones."""
        if all(source.lists is LIVE for source in self._sources):
            return turns
        plain = self._by_hidden
        return [
            turn._replace(
                digest=plain.get(turn.digest, turn.digest), key=plain.get(turn.key or "", turn.key)
            )
            for turn in turns
        ]

    @cached_property
    def _by_hidden(self) -> dict[str, str]:
        return {self._hide(one): one for one in self._hashes}
