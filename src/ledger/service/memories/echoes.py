"""Finds what a model wrote later that repeats forgotten words: replies, notes and session items.

Nothing indexes these by their words, so it reads what each user has stored since.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from typing import Any

from ledger.domain.beliefs.items import SESSION_ITEM, is_session_item
from ledger.domain.conversations.replies import unpack
from ledger.domain.core.validity import FOREVER
from ledger.domain.corrections.wordings import Wordings, text_in
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.conversations import replies
from ledger.projections.memories.memories import MEMORIES
from ledger.recall.words import STOP_WORDS, term_of, words_of
from ledger.store.models.records import R, RecordTable
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json, Record
from ledger.wire.memories import Memory

_CHUNK_RECORDS = 500
_EARLIER_MEMORIES = 500
"""So many of a user's earlier memories tell which words are usual for them."""
_ID = re.compile(r"\b(?:bel|mem|rel)_[0-9a-f]+_[0-9a-f]+")
_HAS_NO_USER: dict[RecordTable[Any], Any] = {
    table: table.c.user_id.is_(None) for table in (MEMORIES, BELIEFS)
}

_Chat = tuple[str | None, str | None]
"""A user and a thread."""


def terms_of(text: str) -> set[int]:
    return {term_of(word) for word in words_of(text, query=True) if word not in STOP_WORDS}


def take_memories(
    view: View,
    taken: Mapping[str, Record],
    words: Wordings,
    take: Callable[[list[Memory]], Sequence[Memory]],
) -> None:
    """Offer each to `take` in order, since a later reply may have seen only an earlier one."""
    gone = list(taken.values())
    turns = [record for record in gone if isinstance(record, Memory)]
    linked = [*replies.replies_that_saw(view, gone), *replies.later_replies(view, turns)]
    reader = _Reader(view, words, gone, linked)
    starts = _starts(gone)
    for user_id, start in starts.items():
        earlier = _owned(view, MEMORIES, user_id).between("record", None, start)
        for memory in earlier.all(limit=_EARLIER_MEMORIES):
            reader.note_earlier(memory)
    later = [_since(_owned(view, MEMORIES, user), MEMORIES, at) for user, at in starts.items()]
    for memory in merge(sorted(linked, key=_position), *later, key=_position):
        if memory.id in taken:
            continue
        if reader.is_echo(memory) and take([memory]):
            reader.note_gone(memory)
        else:
            reader.note_staying(memory)


def session_items(view: View, taken: Mapping[str, Record], words: Wordings) -> Iterator[Belief]:
    """Every part of the items that name or repeat what is taken.

    Release 1.1.0 linked only messages. There, an item also goes with the user's message before it.
    Words do not count where a message of the user's, which stays, brought them up.
    """
    for user_id, start in _starts(taken.values()).items():
        rows = _owned(view, BELIEFS, user_id).where(predicate=SESSION_ITEM)
        items: dict[tuple[str, str], list[Belief]] = defaultdict(list)
        for part in _since(rows, BELIEFS, start):
            if isinstance(part.value, dict):
                items[part.subject, str(part.value.get("item"))].append(part)
        answers_what_goes: dict[str, bool] = {}
        prompted: dict[str, set[int]] = defaultdict(set)
        for (session, _name), parts in items.items():
            item, is_linked = _item_in(parts), bool(parts[0].derived_from)
            role = item.get("role") if isinstance(item, dict) else None
            goes = any(part.id in taken for part in parts)
            if role == "user":
                answers_what_goes[session] = goes
                if not goes:
                    prompted[session] |= words.terms_in(text_in(item))
            elif not (is_linked and role == "assistant"):
                text = text_in(item)
                goes |= not is_linked and answers_what_goes.get(session, False)
                goes |= words.are_repeated_in(text, prompted[session])
                goes |= any(map(taken.get, _ID.findall(text)))
            if goes:
                yield from parts


class _Reader:
    """Reads memories in order, and keeps track of who can have seen what."""

    def __init__(
        self, view: View, words: Wordings, gone: Sequence[Record], linked: Sequence[Memory]
    ) -> None:
        self._view = view
        self._words = words
        self._linked = {reply.id for reply in linked}
        self._gone = {record.position for record in gone}
        self._known_since: dict[_Chat, int] = {}
        self._usual: dict[str | None, set[int]] = defaultdict(set)
        self._prompted: dict[_Chat, set[int]] = defaultdict(set)
        for record in gone:
            if isinstance(record, Memory):
                self.note_gone(record)

    def note_gone(self, memory: Memory) -> None:
        self._gone.add(memory.position)
        if memory.thread is not None:
            chat = _chat_of(memory)
            since = self._known_since.get(chat, memory.position)
            self._known_since[chat] = min(since, memory.position)

    def note_earlier(self, memory: Memory) -> None:
        """A word that a model used before it knew the record gives nothing away."""
        self.note_staying(memory)
        if memory.status != "retracted" and _is_by_a_model(memory):
            self._usual[memory.user_id] |= self._words.terms_in(memory.content)

    def note_staying(self, memory: Memory) -> None:
        if memory.status != "retracted" and not (_is_by_a_model(memory) or memory.summarises):
            terms = self._words.terms_in(memory.content)
            self._usual[memory.user_id] |= terms
            self._prompted[_chat_of(memory)] |= terms

    def is_echo(self, memory: Memory) -> bool:
        """A reply that does not say what it saw may have seen anything of its user's.

        It counts if it repeats the words, and nobody brought them up in its own thread.
        """
        if not _is_by_a_model(memory):
            is_later_version = memory.first_position in self._gone
            return is_later_version and self._words.are_repeated_in(memory.content)
        chat, usual = _chat_of(memory), self._usual[memory.user_id]
        if not self._words.are_given_away_by(memory.content, usual):
            return False
        if memory.id in self._linked or self._known_since.get(chat, FOREVER) < memory.position:
            return True
        event = replies.event_of(self._view, memory)
        if event is not None and (event.evidence or event.seen_position is not None):
            return not self._gone.isdisjoint(unpack(event.evidence))
        return self._words.are_brought_up_by(memory.content, usual, self._prompted[chat])


def _is_by_a_model(memory: Memory) -> bool:
    return replies.is_reply(memory) or "made_in_thread" in memory.metadata


def _chat_of(memory: Memory) -> _Chat:
    made_in = memory.metadata.get("made_in_thread")
    return memory.user_id, made_in if isinstance(made_in, str) else memory.thread


def _item_in(parts: Sequence[Belief]) -> Json:
    """An item that lacks a part is no JSON, and is read as text."""
    text = "".join(str(part.value.get("json", "")) for part in parts)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _starts(records: Iterable[Record]) -> dict[str | None, int]:
    """For each user, the position of their first."""
    starts: dict[str | None, int] = {}
    for record in records:
        if not is_session_item(record):
            starts[record.user_id] = min(record.position, starts.get(record.user_id, FOREVER))
    return starts


def _owned(view: View, table: RecordTable[R], user_id: str | None) -> Rows[R]:
    rows = view.rows(table)
    return rows.filter(_HAS_NO_USER[table]) if user_id is None else rows.where(user_id=user_id)


def _since(rows: Rows[R], table: RecordTable[Any], start: int) -> Iterator[R]:
    """Oldest first."""
    state, order = table.c.state, (table.c.record,)
    while page := (
        rows.copy()
        .between("record", start, None)
        .values(state, order_by=order, limit=_CHUNK_RECORDS)
    ):
        records: list[R] = [table.decode(stored) for (stored,) in page]
        yield from records
        start = records[-1].position + 1


def _position(record: Record) -> int:
    return record.position
