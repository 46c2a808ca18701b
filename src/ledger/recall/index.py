"""What search knows of a set of records, as one row each in columns of numbers."""

from array import array
from collections.abc import Hashable, Iterable
from functools import cache
from struct import Struct
from typing import Any, get_args

import numpy as np

from ledger.domain.beliefs.beliefs import is_void
from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.core.validity import ALWAYS, FOREVER, end_of, start_of
from ledger.recall.arrays import Integers, Mask
from ledger.recall.labels import labels_asked, labels_of
from ledger.recall.postings import Postings
from ledger.recall.terms import further_terms, packed_terms, wording_of
from ledger.recall.texts import Indexed, names_of, text_of
from ledger.recall.traits import Traits, traits_of
from ledger.recall.vectors import Vectors
from ledger.recall.words import term_of, words_of
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory, MemoryType
from ledger.wire.recall import HitKind, RecallQuery
from ledger.wire.time import DAY, Time

NONE = 0
"""The code of a missing name, and the row that stands for a missing neighbour. It is never seen."""

NO_OFFSET = -(2**15)

_TYPES = {"belief": 1, "episodic": 2, "semantic": 4, "procedural": 8, "relationship": 16}
_MEMORY_TYPES = sum(_TYPES[one] for one in get_args(MemoryType))
_ALL = slice(None)
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("record", "first", "start", "end", "time"), np.int64),
    "day": np.int32,
    "type": np.int8,
    "offset": np.int16,
    "wording": np.int64,
    **dict.fromkeys(("speaker", "thread", "user", "agent", "project"), np.int32),
    **dict.fromkeys(Traits._fields, np.float32),
    **dict.fromkeys(("before", "after", "turn"), np.int32),
    "alive": np.bool_,
    "public": np.bool_,
}
_ROW = Struct(f"{len(_COLUMNS)}q")
_ROW_OVERHEAD_BYTES = 100


def is_searchable(record: Indexed) -> bool:
    if isinstance(record, Belief):
        return not (is_void(record) or is_unindexed(record))
    return record.status == "active"


def _terms_of_labels(*labels: str) -> list[int]:
    return [term_of(word) for word in words_of(" ".join(labels))]


def _describe(record: Indexed) -> tuple[int, ...]:
    """The columns from `record` to `offset`."""
    kind: str
    position = record.position
    if isinstance(record, Memory):
        start, end, time, kind = ALWAYS, FOREVER, record.occurred_at.micros, record.memory_type
        first, offset = record.first_position or position, record.utc_offset_minutes
    else:
        start, end = start_of(record.valid_from), end_of(record.valid_to)
        time = (record.valid_from or record.recorded_at).micros
        kind = "belief" if isinstance(record, Belief) else "relationship"
        first, offset = position, None
    offset = NO_OFFSET if offset is None else offset
    return position, first, start, end, time, time // DAY, _TYPES[kind], offset


class Index:
    """The in-memory search index of one scope.

    Rows are only added. A record that changes gets a new row, and its old one dies.
    """

    def __init__(self, user_id: str | None = None) -> None:
        self.user_id = user_id
        self.head = (0, 0)
        """The position and time of the last event that it has seen."""
        self.position = 0
        """Where it stands. In an index of the past, that is before the head."""
        self.columns = {name: np.zeros(1, kind) for name, kind in _COLUMNS.items()}
        self.postings = Postings()
        self.vectors = Vectors()
        self.row_of: dict[int, int] = {}
        self.speakers: dict[str, dict[int, list[str]]] = {}
        """The code and words of each speaker's name, by its first word."""
        self.codes: dict[Hashable, int] = {None: NONE}
        self.unsaved = 0
        """How many rows were added since it was saved, loaded or forked."""
        self._shared_bytes = 0

    def __getitem__(self, column: str) -> Any:
        return self.columns[column]

    def __len__(self) -> int:
        return len(self["record"])

    @property
    def size_bytes(self) -> int:
        own = sum(column.nbytes for column in self.columns.values())
        own += _ROW_OVERHEAD_BYTES * (len(self.row_of) + len(self.codes))
        return own + self.postings.size_bytes + self.vectors.size_bytes - self._shared_bytes

    def fork(self, user_id: str) -> "Index":
        """The start of a user's index. It shares this one's terms and vectors."""
        other = Index(user_id)
        other.head, other.position = self.head, self.position
        other.columns = {name: column.copy() for name, column in self.columns.items()}
        other.postings, other._shared_bytes = self.postings.copy(), self.postings.size_bytes
        other.vectors = self.vectors.fork()
        other.row_of, other.codes = self.row_of.copy(), self.codes.copy()
        other.speakers = {word: names.copy() for word, names in self.speakers.items()}
        return other

    def update(self, records: Iterable[Indexed], changed: Iterable[int] = ()) -> None:
        """Drop the changed positions, and add those of the records that can be found."""
        dead = [self.row_of.pop(position) for position in changed if position in self.row_of]
        self["alive"][dead] = False
        first = len(self)
        self._append(filter(is_searchable, records))
        threads = np.concatenate([self["thread"][dead], self["thread"][first:]])
        if threads.any():
            self._order_turns(threads[threads != NONE])

    def visible(self, query: RecallQuery, agent_id: str | None, now: Time) -> Mask:
        """The rows that hold now, are the agent's to see, and are of the kinds asked for."""
        mask: Mask = self["alive"] & (self["start"] <= now.micros) & (self["end"] > now.micros)
        for column, name in (("user", query.user_id), ("project", query.project)):
            if name is not None:
                mask &= self[column] == self.codes.get(name, -1)
        if agent_id is not None:
            mask &= (self["agent"] == NONE) | (self["agent"] == self.codes.get(agent_id, -1))
        kinds = query.kinds or (["memory"] if query.memory_types else get_args(HitKind))
        types = (query.memory_types or get_args(MemoryType)) if "memory" in kinds else ()
        bits = sum(_TYPES.get(one, 0) for one in {*kinds, *types})
        mask &= self["type"] & bits != 0
        return mask

    def near(self, project: str | None) -> Mask:
        """The rows of this project or of none. Without a project, all of them."""
        if project is None:
            return np.ones(len(self), np.bool_)
        return np.isin(self["project"], [NONE, self.codes.get(project, NONE)])

    def filtered(self, visible: Mask, query: RecallQuery) -> Mask:
        """Those of the visible rows that have the thread, tags, metadata and time asked for."""
        for label in labels_asked(query):
            having = np.zeros(len(self), np.bool_)
            having[self.postings.of(label)[0]] = True
            visible = visible & having
        if query.from_ is not None or query.to is not None:
            began = np.where(self.of_kind("memory"), self["time"], self["start"])
            visible = visible & (began >= start_of(query.from_)) & (began < end_of(query.to))
        return visible

    def of_kind(self, kind: HitKind, rows: list[int] | slice = _ALL) -> Mask:
        bits = _MEMORY_TYPES if kind == "memory" else _TYPES[kind]
        mask: Mask = self["type"][rows] & bits != 0
        return mask

    def _append(self, records: Iterable[Indexed]) -> None:
        """Only bytes are kept of each record, so Python's collector has nothing to look through."""
        first, ends, rows, terms = len(self), [], bytearray(), array("q")
        # Records that come together mostly share their owners, speakers, thread and tags.
        codes_for, labels_for = cache(self._codes), cache(_terms_of_labels)
        for row, record in enumerate(records, first):
            text = text_of(record)
            words = words_of(text)
            own, speaker = packed_terms(words), getattr(record, "speaker", None)
            labels = labels_for(speaker or "", *names_of(record))
            terms.frombytes(own)
            terms.fromlist([*labels, *further_terms(text), *labels_of(record)])
            ends.append(len(terms))
            public = getattr(record, "visibility", None) == "public"
            names = (record.user_id, record.agent_id, getattr(record, "project", None))
            codes = codes_for(speaker, public, getattr(record, "thread", None), *names)
            traits = traits_of(record, text, words)
            rows += _ROW.pack(
                *_describe(record), wording_of(own), *codes, *traits, NONE, NONE, 0, True, public
            )
            self.row_of[record.position] = row
        if not ends:
            return
        added = np.frombuffer(rows, np.int64).reshape(len(ends), -1).T
        for (name, kind), values in zip(_COLUMNS.items(), added, strict=True):
            self.columns[name] = np.concatenate([self[name], values.astype(kind)])
        owners = np.arange(first, len(self), dtype=np.int32).repeat(np.diff(ends, prepend=0))
        self.postings.add(np.frombuffer(terms, np.int64), owners)
        self.vectors.extend(len(self))
        self.unsaved += len(ends)

    def _codes(
        self, speaker: str | None, public: bool, thread: str | None, *names: str | None
    ) -> tuple[int, ...]:
        """Of the speaker, the thread, and the names: those of user, agent and project."""
        # Whoever sees one turn of a thread sees them all, so no hidden turn is a neighbour.
        whole_thread = thread and (*names, public and names[0] is None, thread)
        return (self._speaker(speaker), self._code(whole_thread), *map(self._code, names))

    def _code(self, name: Hashable) -> int:
        return self.codes.setdefault(name, len(self.codes))

    def _speaker(self, name: str | None) -> int:
        code = self._code(name)
        if name and (words := words_of(name, query=True)):
            self.speakers.setdefault(words[0], {})[code] = words
        return code

    def _order_turns(self, threads: Integers) -> None:
        rows = np.flatnonzero(np.isin(self["thread"], threads) & self["alive"])
        if not len(rows):
            return
        # An edited turn stands where its first version did.
        order = ("record", "first", "time", "thread")
        rows = rows[np.lexsort([self[name][rows] for name in order])]
        thread = self["thread"][rows]
        same = thread[1:] == thread[:-1]
        self["before"][rows] = np.append(NONE, np.where(same, rows[:-1], NONE))
        self["after"][rows] = np.append(np.where(same, rows[1:], NONE), NONE)
        self["turn"][rows] = np.arange(len(rows)) - thread.searchsorted(thread)
