"""Takes lines into a part of a context for as long as they fit its bytes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from ledger.domain.search.context_layout import Layout
from ledger.domain.search.context_lines import Line
from ledger.domain.search.context_sources import Sources

Part = Callable[[int], str]
"""Gives what bears on the query in a memory's text, in at most so many characters."""

Reason = Literal[
    "pinned", "fact", "match", "needed", "urgent", "note", "history", "room", "latest", "knowledge"
]
"""The step of the choice that took a line. A match has with it what is `needed` to read it."""

_SHORTEST_PART, _SHORTEST_ONLY_PART = 150, 60
_LEAST_MARKUP_BYTES, _LEAST_USEFUL_BYTES = 4, 30
_LEAST_BELIEF_MARKUP_BYTES = 30


class Budget:
    """`room` is the bytes that are left, and `ids_left` the ids.

    as_shown: masks and marks a line. It reads the text, so it is asked only of lines that may fit.
    sources: a line is taken only if there is room for its sentences too. That room is `reserved`.
    """

    def __init__(
        self,
        layout: Layout,
        room: int,
        ids_left: int,
        as_shown: Callable[[Line], Line],
        sources: Sources,
    ) -> None:
        self.room, self.ids_left = room, ids_left
        self.lines: dict[str, Line] = {}
        self._layout, self._as_shown = layout, as_shown
        self._frames: set[object] = set()
        self._sources, self._quoted = sources, set[tuple[str, str]]()
        self.reserved = 0
        self._steps: dict[int, tuple[Reason, str | None]] = {}

    def because(self, reason: Reason, match_id: str | None = None) -> None:
        """Note why the next lines are taken."""
        self._steps[len(self.lines)] = reason, match_id

    def reasons(self) -> dict[str, Reason]:
        """Why each line was taken, by its first id."""
        reasons: dict[str, Reason] = {}
        reason, match_id = self._steps.get(0, ("room", None))
        for place, (name, line) in enumerate(self.lines.items()):
            reason, match_id = self._steps.get(place, (reason, match_id))
            reasons[name] = reason if match_id is None or match_id in line.ids else "needed"
        return reasons

    def has(self, line: Line) -> bool:
        return line.ids[0] in self.lines

    def take(self, lines: Sequence[Line], most_bytes: int | None = None) -> bool:
        """All of them, whole, or none. Those that it has already cost nothing."""
        new = [line for line in lines if not self.has(line)]
        room = self.room if most_bytes is None else min(self.room, most_bytes)
        if sum(map(_least_bytes, new)) > room:
            return False
        return self._take([self._as_shown(line) for line in new], room)

    def take_each(self, groups: Iterable[Sequence[Line]], most_bytes: int | None = None) -> None:
        """A group that does not fit makes way for smaller ones."""
        floor = 0 if most_bytes is None else self.room - most_bytes
        for group in groups:
            if self.room - floor < _LEAST_USEFUL_BYTES:
                return
            self.take(group, self.room - floor)

    def take_whole(self, lines: Sequence[Line]) -> bool:
        """As `take`, but one that it has in part is completed."""
        cut = [self.lines[line.ids[0]] for line in lines if self.has(line)]
        freed = sum(len(self._layout.line(line).encode()) for line in cut)
        if sum(map(_least_bytes, lines)) > self.room + freed:
            return False
        self.room, self.ids_left = self.room + freed, self.ids_left + len(cut)
        is_taken = self._take([self._as_shown(line) for line in lines], self.room)
        if not is_taken:
            self.room, self.ids_left = self.room - freed, self.ids_left - len(cut)
        return is_taken

    def may_take(self, line: Line, parts: Mapping[str, Part]) -> bool:
        """False if it cannot fit even when cut. That is cheap to tell, and true of most matches."""
        return self.has(line) or self._least_if_cut(line, parts) <= self.room

    def take_cut(
        self, lines: Sequence[Line], parts: Mapping[str, Part], characters: int, most_bytes: int
    ) -> bool:
        """All or none. A text that has a part is cut to `characters`, or further if it must be."""
        new = [line for line in lines if not self.has(line)]
        room = min(self.room, most_bytes)
        if sum(self._least_if_cut(line, parts) for line in new) > room:
            return False
        shown, characters = [self._as_shown(line) for line in new], min(characters, room)
        while not self._take([_cut(line, parts, characters) for line in shown], room):
            characters = characters * 3 // 4
            if characters < self._shortest or not any(line.ids[0] in parts for line in new):
                return False
        return True

    @property
    def _shortest(self) -> int:
        return _SHORTEST_PART if self.lines else _SHORTEST_ONLY_PART

    def _least_if_cut(self, line: Line, parts: Mapping[str, Part]) -> int:
        least = _least_bytes(line)
        return min(least, self._shortest) if line.ids[0] in parts else least

    def _take(self, lines: Sequence[Line], room: int) -> bool:
        frames = {
            frame: size
            for line in lines
            for frame, size in self._layout.frame_bytes(line).items()
            if frame not in self._frames
        }
        size = sum(frames.values()) + sum(len(self._layout.line(line).encode()) for line in lines)
        ids = sum(len(line.ids) for line in lines)
        quoted = self._sentence_bytes(lines) if size <= room else {}
        size, ids = size + sum(quoted.values()), ids + len(quoted)
        if size > room or ids > self.ids_left:
            return False
        self.reserved += sum(quoted.values())
        self._quoted.update(quoted)
        self.room, self.ids_left = self.room - size, self.ids_left - ids
        self._frames.update(frames)
        self.lines.update({line.ids[0]: line for line in lines})
        return True

    def _sentence_bytes(self, lines: Sequence[Line]) -> dict[tuple[str, str], int]:
        """The most that each sentence can take, of those that have no room yet."""
        return {
            key: len(self._layout.line(source).encode())
            + sum(self._layout.frame_bytes(source).values())
            for line in lines
            for source in self._sources.of(line)
            if (key := (source.ids[0], source.text)) not in self._quoted
        }


def _least_bytes(line: Line) -> int:
    markup = _LEAST_BELIEF_MARKUP_BYTES if line.kind == "belief" else _LEAST_MARKUP_BYTES
    return len(line.text) + markup


def _cut(line: Line, parts: Mapping[str, Part], characters: int) -> Line:
    part = parts.get(line.ids[0])
    if part is None or len(line.text) <= characters:
        return line
    return replace(line, text=part(characters))
