"""The two tables that list a conversation's turns: the stored ones, and the erased ones.

A turn is on up to three lists: its conversation's, that of the turns there that say the same, and
that of its id. So the key serves every query, and no planner has an index to choose.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from ledger.domain.conversations.resends import StoredTurn
from ledger.store.db.database import Probe
from ledger.store.db.schema import key, metadata, optional, required
from ledger.store.db.sql import BYTES, INTEGER, TENANT, TEXT, Row, number
from ledger.store.models.projection import Target, in_target

FEW_VERSIONS = 16
"""A turn with more rows than this is not read whole to judge a request."""

Hide = Callable[[str], str]


class Lists:
    """A table of `StoredTurn` rows by list, and its statements.

    packed: it keeps hashes as bytes, and not as hexadecimal text.
    """

    def __init__(self, name: str, *within: str, packed: bool) -> None:
        self.within = within
        self._packed = packed
        hashed = BYTES if packed else TEXT
        self.table = sa.Table(
            name,
            metadata,
            *map(key, within),
            key("list", hashed),
            *map(key, ("place", "record")),
            required("digest", hashed),
            optional("message_key", hashed),
            *map(required, ("by_user", "resent", "replaces")),
            optional("occurred_at"),
            sqlite_with_rowid=not packed,
        )
        c = self.table.c
        stored = list(c)[len(within) + 1 :]
        self.listed = sa.and_(
            in_target(self.table) if "generation" in within else c.tenant_id == TENANT,
            c.list == sa.bindparam(name),
        )
        place, record, most, rows, time = (
            sa.bindparam(one, type_=INTEGER) for one in ("place", "record", "most", "rows", "time")
        )
        places, turns = sa.select(c.place).where(self.listed), sa.select(*stored).where(self.listed)
        self.last = places.order_by(c.place.desc()).limit(number(1)).scalar_subquery()
        self.after = places.where(c.place > place).order_by(c.place).limit(number(1))
        self.before = places.where(c.place < place).order_by(c.place.desc()).limit(most)
        self.before_at = self.before.where(c.occurred_at == time)
        self.span = turns.where(c.place >= place, c.place < place + most)
        self.span_start = self.span.order_by(c.place, c.record).limit(rows)
        versions = turns.where(c.place == place)
        self.newest = versions.order_by(c.record.desc()).limit(rows)
        self.next_version = versions.where(c.record > record).order_by(c.record).limit(number(1))
        self.whole = Probe.by_key(self.table, [*within, "list"], [one.name for one in stored])
        self.start = self.whole._replace(most=FEW_VERSIONS + 1, order="place, record")

    def kept(self, hexadecimal: str) -> str | bytes:
        return bytes.fromhex(hexadecimal) if self._packed else hexadecimal

    def rows_of(self, conversation: str, turn: StoredTurn) -> Iterator[Row]:
        """One for each of its lists, from the column `list` on."""
        place, record, digest, message_key, *rest = turn
        values = (place, record, self.kept(digest), message_key and self.kept(message_key), *rest)
        for suffix in ("", digest, message_key) if message_key else ("", digest):
            yield (self.kept(_list_of(conversation, suffix)), *values)

    def turns_of(self, rows: Iterable[Row]) -> list[StoredTurn]:
        if not self._packed:
            return list(map(StoredTurn._make, rows))
        return [
            StoredTurn(place, record, digest.hex(), message_key and message_key.hex(), *rest)
            for place, record, digest, message_key, *rest in rows
        ]


LIVE = Lists("turns", "tenant_id", "generation", packed=True)
ERASED = Lists("turn_tombstones", "tenant_id", packed=False)
"""Outside the log, like other tombstones. Its hashes are keyed, and so is a time."""


def _list_of(conversation: str, digest_or_key: str) -> str:
    return conversation + digest_or_key[:16]


class Source:
    """One conversation in one of the two tables. `hide` gives a hash as that table has it."""

    def __init__(self, lists: Lists, target: Target, conversation: str, hide: Hide) -> None:
        self.lists, self._target, self._conversation, self._hide = lists, target, conversation, hide

    def name_of(self, digest_or_key: str = "") -> str | bytes:
        """The list of a digest or a key, or else of the whole conversation."""
        hidden = digest_or_key and self._hide(digest_or_key)
        return self.lists.kept(_list_of(self._conversation, hidden))

    def run(self, statement: sa.Select[Any], digest: str = "", **parameters: int) -> list[Row]:
        name = {self.lists.table.name: self.name_of(digest)}
        return self._target.run(statement, **name, **parameters)

    def turns(
        self, statement: sa.Select[Any], digest: str = "", **parameters: int
    ) -> list[StoredTurn]:
        return self.lists.turns_of(self.run(statement, digest, **parameters))

    def with_keys(self, keys: Collection[str]) -> list[StoredTurn]:
        """Of each key, the first rows: one more than `FEW_VERSIONS`, if it has so many."""
        within = self._target[1 : 1 + len(self.lists.within)]
        sought = [(*within, self.name_of(message_key)) for message_key in keys]
        return self.lists.turns_of(self._target.connection.probe(self.lists.start, sought))

    def newest(self, place: int, rows: int) -> tuple[list[StoredTurn], bool]:
        """At least so many rows, with all parts of the last version, and whether that is all."""
        while True:
            found = self.turns(self.lists.newest, place=place, rows=rows)
            if len(found) < rows or any(turn.digest != found[0].digest for turn in found):
                return found, len(found) < rows
            rows *= 4
