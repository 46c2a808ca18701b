"""The order of each conversation's turns, by which a resend is known. It holds no text.

A turn is on up to three lists: its conversation's, that of the turns there that say the same, and
that of its id. So the key serves every query, and no planner has an index to choose.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ledger.domain.conversations.conversations import key_of
from ledger.domain.conversations.resends import StoredTurn
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.projections.memories.memories import MEMORIES
from ledger.store.db.database import Probe
from ledger.store.db.schema import key, metadata, optional, required
from ledger.store.db.sql import INTEGER, TENANT, TEXT, Row, number
from ledger.store.log import log, tenants
from ledger.store.log.tombstones import TableRows, leave
from ledger.store.models.projection import Batch, Catalog, Projection, Target, in_target
from ledger.store.models.unit_of_work import UnitOfWork
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.memories import Memory
from ledger.wire.time import Time

_CHUNK_PLACES = 32
_ALL = 2**30
_Hide = Callable[[str], str]


class _Lists:
    """A table of `StoredTurn` rows by list, and its statements."""

    def __init__(self, name: str, *within: str) -> None:
        self.within = within
        self.table = sa.Table(
            name,
            metadata,
            *map(key, within),
            key("list", TEXT),
            *map(key, ("place", "record")),
            required("digest", TEXT),
            optional("message_key", TEXT),
            *map(required, ("by_user", "resent", "replaces")),
            optional("occurred_at"),
        )
        c = self.table.c
        stored = list(c)[len(within) + 1 :]
        self.listed = sa.and_(
            in_target(self.table) if "generation" in within else c.tenant_id == TENANT,
            c.list == sa.bindparam(name),
        )
        place, most = (sa.bindparam(one, type_=INTEGER) for one in ("place", "most"))
        places = sa.select(c.place).where(self.listed)
        self.last = places.order_by(c.place.desc()).limit(number(1)).scalar_subquery()
        self.after = places.where(c.place > place).order_by(c.place).limit(number(1))
        self.before = places.where(c.place < place).order_by(c.place.desc()).limit(most)
        self.before_at = self.before.where(c.occurred_at == sa.bindparam("time", type_=INTEGER))
        self.span = sa.select(*stored).where(self.listed, c.place >= place, c.place < place + most)
        self.whole = Probe.by_key(self.table, [*within, "list"], [one.name for one in stored])


_LIVE = _Lists("turns", "tenant_id", "generation")
_ERASED = _Lists("turn_tombstones", "tenant_id")
"""Outside the log, like other tombstones. Its hashes are keyed, and so is a time."""

_LASTS = sa.select(_LIVE.last, _ERASED.last)
_FORGET = sa.delete(_LIVE.table).where(
    _LIVE.listed, *(_LIVE.table.c[one] == sa.bindparam(f"own_{one}") for one in ("place", "record"))
)


def _stored(event: TurnRecorded, record: int) -> StoredTurn:
    message_key = key_of(event.owner, event.thread, event.message_id, event.digest)
    marks = int(event.role == "user"), int(event.resent or event.from_start), int(event.replaces)
    return StoredTurn(
        event.place, record, event.digest, message_key, *marks, event.occurred_at.micros
    )


def _list_of(conversation: str, digest_or_key: str) -> str:
    return conversation + digest_or_key[:16]


def _lists_of(conversation: str, stored: StoredTurn) -> Iterator[str]:
    yield conversation
    yield _list_of(conversation, stored.digest)
    if stored.key is not None:
        yield _list_of(conversation, stored.key)


def _hiding(head: tenants.Head, conversation: str) -> _Hide:
    """The empty string stands for the conversation itself."""
    return lambda value: head.keyed_hash(f"turn\0{conversation}\0{value}".encode())


def _hidden_time(hide: _Hide, time: Time) -> int:
    return int(hide(str(time.micros))[:15], 16)


def _given_time(memory: Memory) -> Time | None:
    """A turn whose message had no time occurred when it was recorded."""
    return None if memory.occurred_at == memory.recorded_at else memory.occurred_at


def _project(batch: Batch) -> None:
    rows, within = batch.pending.inserts[_LIVE.table], batch.target[1:]
    for entry in batch.entries:
        if isinstance(event := entry.event, TurnRecorded):
            stored = _stored(event, entry.record)
            rows += [(*within, name, *stored) for name in _lists_of(event.conversation, stored)]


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
        for name in _lists_of(event.conversation, stored):
            gone.append({**own, "own_record": stored.record, _LIVE.table.name: name})
        time = _given_time(turns[first.record])
        hidden = stored._replace(
            digest=hide(stored.digest),
            key=stored.key and hide(stored.key),
            occurred_at=None if time is None else _hidden_time(hide, time),
        )
        tombstones += [(tenant_id, name, *hidden) for name in _lists_of(hide(""), hidden)]
    connection.run_many(_FORGET, gone)
    return leave(connection, _ERASED.table, tombstones)


PROJECTION = Projection(
    "conversations",
    version=1,
    tables=[_LIVE.table],
    project=_project,
    forget=_forget,
    also_reads=[TurnRecorded],
)


def records_between(view: View, conversation: str, first: int, last: int) -> list[int]:
    """Every version and part of the turns in these places."""
    source = _Source(_LIVE, view.target(PROJECTION), conversation, str)
    rows = source.run(_LIVE.span, place=first, most=last - first + 1)
    return [StoredTurn._make(row).record for row in rows]


def turns_in(view: View, conversation: str, first: int, most: int = _ALL) -> list[StoredTurn]:
    """The turns in so many places, in order. Erased ones are there too, with hidden hashes."""
    target, hide = view.target(PROJECTION), _hiding(view.head, conversation)
    sources = _Source(_LIVE, target, conversation, str), _Source(_ERASED, target, hide(""), hide)
    rows = (source.run(source.lists.span, place=first, most=most) for source in sources)
    return sorted(StoredTurn._make(row) for own in rows for row in own)


def erased_records(view: View, conversation: str) -> list[int]:
    """The positions that its erased turns had."""
    sought = view.head.tenant_id, _hiding(view.head, conversation)("")
    return [StoredTurn._make(row).record for row in view.connection.probe(_ERASED.whole, [sought])]


def digests_among(view: View, conversation: str, digests: Collection[str]) -> set[str]:
    """Those that one of its turns has, or had before it was erased."""
    target, hide = view.target(PROJECTION), _hiding(view.head, conversation)
    sources = _Source(_LIVE, target, conversation, str), _Source(_ERASED, target, hide(""), hide)
    return {
        digest
        for digest in digests
        if any(source.run(source.lists.after, digest, place=-1) for source in sources)
    }


class _Source:
    """One conversation in one of the two tables. `hide` gives a hash as that table has it."""

    def __init__(self, lists: _Lists, target: Target, conversation: str, hide: _Hide) -> None:
        self.lists, self._target, self._conversation, self._hide = lists, target, conversation, hide

    def run(self, statement: sa.Select[Any], digest: str = "", **parameters: int) -> list[Row]:
        """On the list of a digest, or else of the whole conversation."""
        name = _list_of(self._conversation, digest and self._hide(digest))
        return self._target.run(statement, **{self.lists.table.name: name}, **parameters)

    def with_keys(self, keys: Collection[str]) -> list[Row]:
        within = self._target[1 : 1 + len(self.lists.within)]
        sought = [(*within, _list_of(self._conversation, self._hide(one))) for one in keys]
        return self._target.connection.probe(self.lists.whole, sought)


class StoredConversation:
    """A `resends.Conversation`, read as it is asked for.

    `hashes` are the request's digests and keys: a tombstone can be compared only with those.
    """

    def __init__(
        self, view: View, memories: UnitOfWork[Memory], conversation: str, hashes: Iterable[str]
    ) -> None:
        target, self._hide = view.target(PROJECTION), _hiding(view.head, conversation)
        hidden = self._hide("")
        [lasts] = target.run(_LASTS, turns=conversation, turn_tombstones=hidden)
        both = (
            _Source(_LIVE, target, conversation, str),
            _Source(_ERASED, target, hidden, self._hide),
        )
        self._sources = [one for one, last in zip(both, lasts, strict=True) if last is not None]
        self.length: int = max((last + 1 for last in lasts if last is not None), default=0)
        self._memories = memories
        self._chunks_read: set[int] = set()
        self._hashes = hashes
        self._places: dict[int, Sequence[StoredTurn]] = {}

    def at(self, place: int) -> Sequence[StoredTurn]:
        if place not in self._places and place < self.length:
            self.span(place, _CHUNK_PLACES)
        return self._places.get(place, ())

    def span(self, start: int, most: int) -> list[StoredTurn]:
        found = self._read(lambda one: one.run(one.lists.span, place=start, most=most))
        places = defaultdict(list)
        for stored in found:
            places[stored.place].append(stored)
        self._places |= dict.fromkeys(range(start, start + most), ()) | places
        return found

    def with_keys(self, keys: Collection[str]) -> dict[str, list[StoredTurn]]:
        found: dict[str, list[StoredTurn]] = {}
        for stored in self._read(lambda source: source.with_keys(keys)) if keys else ():
            found.setdefault(stored.key or "", []).append(stored)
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
                kept = time.micros if lists is _LIVE else _hidden_time(self._hide, time)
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

    def _read(self, rows_of: Callable[[_Source], list[Row]]) -> list[StoredTurn]:
        found: list[StoredTurn] = []
        for source in self._sources:
            read = map(StoredTurn._make, rows_of(source))
            found += read if source.lists is _LIVE else map(self._revealed, read)
        return sorted(found)

    def _revealed(self, stored: StoredTurn) -> StoredTurn:
        digest, key = (self._by_hidden.get(one or "", one) for one in (stored.digest, stored.key))
        return stored._replace(digest=digest or "", key=key)

    @cached_property
    def _by_hidden(self) -> dict[str, str]:
        return {self._hide(one): one for one in self._hashes}
