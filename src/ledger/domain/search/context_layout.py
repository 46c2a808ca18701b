"""Prints the lines that were chosen: records by kind, and memories as a timeline."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import groupby, pairwise
from typing import NamedTuple, get_args

from ledger.domain.core.markup import Markup, TagAttributes
from ledger.domain.search.context_lines import Line, Section, Utterance

_NOT_THE_USERS = {"about": "general, not this user"}
_NOTE = "note"
_MOST_FULL_DATES = 8
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Frame(NamedTuple):
    """What is printed once around some lines. Frames are printed in the order of `place`."""

    place: int
    opening: str
    closing: str


class Layout:
    """How lines are printed in one format, and what each costs at most."""

    def __init__(self, markup: Markup, trajectory: str) -> None:
        self._markup, self._frames = markup, {}
        for place, section in enumerate(get_args(Section)):
            mood = {"trajectory": trajectory} if section == "signals" else {}
            self._frames[section] = Frame(place, *markup.section(section, mood))
        self._common = Frame(0, *markup.section("knowledge", _NOT_THE_USERS))

    def frame_bytes(self, line: Line) -> dict[object, int]:
        """What it shares with other lines, and the bytes that the first of them adds."""
        if (said := _in_timeline(line)) is not None:
            day = _day(said)
            return {day: len(self._markup.day(day)) - 1, (day, said.thread): 1}
        frame = self._frame(line)
        return {frame: len(frame.opening + frame.closing)}

    def line(self, line: Line, clock: str = "") -> str:
        if (said := _in_timeline(line)) is not None:
            return self._markup.turn(clock + (said.speaker or _NOTE), line.attributes, line.text)
        return self._markup.line(line.kind, line.names, _attributes(line), line.text)

    def print(self, lines: Sequence[Line]) -> tuple[str, list[Line]]:
        """The text, and the lines in its order.

        Tenant knowledge comes last. Nothing ends a section in Markdown, so the user's turns would
        otherwise stand under a heading which says that they are not the user's.
        """
        own, own_lines = self._print([line for line in lines if line.is_own])
        common, common_lines = self._print([line for line in lines if not line.is_own])
        return own + common, own_lines + common_lines

    def _print(self, lines: Sequence[Line]) -> tuple[str, list[Line]]:
        framed = _by_slot([line for line in lines if _in_timeline(line) is None])
        framed.sort(key=lambda line: self._frame(line).place)
        parts = []
        for frame, members in groupby(framed, self._frame):
            parts += [frame.opening, *map(self.line, members), frame.closing]
        timeline = sorted(
            ((said, line) for line in lines if (said := _in_timeline(line))), key=_when
        )
        days = [
            _by_conversation(of_day)
            for _, of_day in groupby(timeline, lambda entry: _day(entry[0]))
        ]
        dates = _dates([conversations[0][0][0].on_the_clock.date() for conversations in days])
        for day, conversations in zip(dates, days, strict=True):
            framed += [line for turns in conversations for _, line in turns]
            parts += [self._markup.day(day), self._conversations(conversations)]
        return "".join(parts), framed

    def _conversations(self, conversations: Sequence[Sequence[tuple[Utterance, Line]]]) -> str:
        """Where a day's conversations overlap, each turn has its time, to show which is later."""
        overlap = any(a[-1][0].time > b[0][0].time for a, b in pairwise(conversations))
        return "\n".join(
            "".join(self.line(line, _clock(said) if overlap else "") for said, line in turns)
            for turns in conversations
        )

    def _frame(self, line: Line) -> Frame:
        return self._frames[line.section] if line.is_own else self._common


def _in_timeline(line: Line) -> Utterance | None:
    return line.said if line.is_own and line.section == "memories" else None


def _when(entry: tuple[Utterance, Line]) -> tuple[int, int]:
    return entry[0].time.micros, entry[0].position


def _day(said: Utterance) -> str:
    return said.on_the_clock.date().isoformat()


def _dates(days: Sequence[date]) -> list[str]:
    """Among many days, dates would outweigh the turns, so only a year's first is given in full."""
    if len(days) <= _MOST_FULL_DATES:
        return [day.isoformat() for day in days]
    return [days[0].isoformat()] + [
        f"{_MONTHS[day.month - 1]} {day.day}" if day.year == before.year else day.isoformat()
        for before, day in pairwise(days)
    ]


def _clock(said: Utterance) -> str:
    return f"{said.on_the_clock:%Hh%M} "


def _by_conversation(
    entries: Iterable[tuple[Utterance, Line]],
) -> list[list[tuple[Utterance, Line]]]:
    conversations: dict[str | None, list[tuple[Utterance, Line]]] = {}
    for said, line in entries:
        conversations.setdefault(said.thread, []).append((said, line))
    return list(conversations.values())


def slots_of(lines: Iterable[Line]) -> list[list[Line]]:
    """The values of each predicate, in the order of each predicate's first line."""
    slots: dict[tuple[object, ...], list[Line]] = {}
    for line in lines:
        slots.setdefault(line.slot, []).append(line)
    return list(slots.values())


def _by_slot(lines: Iterable[Line]) -> list[Line]:
    """The values of one predicate stand together, oldest first."""
    return [line for slot in slots_of(lines) for line in sorted(slot, key=_began)]


def _began(line: Line) -> tuple[int, int]:
    return (0, 0) if line.began is None else (line.began[0].micros, line.began[1])


def _attributes(line: Line) -> TagAttributes:
    if line.said is None:
        return line.attributes
    speaker = {} if line.said.speaker is None else {"speaker": line.said.speaker}
    return {**line.attributes, **speaker, "date": _day(line.said)}
