"""Chooses the part of a context that depends on the query, and gives each kind its share."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from operator import itemgetter

from msgspec import Struct

from ledger.domain.core.calendars import Calendar
from ledger.domain.search.context_budget import Budget, Part
from ledger.domain.search.context_lines import Line
from ledger.domain.search.context_sources import Sources
from ledger.domain.search.small_talk import answers, is_slight, is_small_talk, states_something
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship

LONG_CHARACTERS = 200
"""A memory of more may be cut."""
_SHORTEST_SHARE = 160

_BEST_HITS, _GOOD_HITS = 5, 30
_URGENT_OF_A_KIND = 3
_SHORT_ANSWER_WORDS = 6
# Each share is the room divided by this.
_NOTES, _KNOWLEDGE, _LATEST_TURNS, _BEST_TEXT, _WEAK_TEXT = 5, 3, 10, 4, 20


class Match(Struct, frozen=True, gc=False):
    """A record that bears on the query. The best has 0 `points`, and the rest fewer.

    is_beside: it owes its points to a turn beside it, or the query is itself small talk.
    question, answer: the turn before it if it is a short reply, and the one after if that is.
    needs: what else must be shown with it, such as a later statement on the same matter.
    """

    id: str
    points: float
    is_beside: bool = False
    question: str | None = None
    answer: str | None = None
    needs: Sequence[str] = ()


class Material(Struct, frozen=True):
    """What a context is made from, beside an identity.

    matches: best first, or None without a query.
    known: the ids of turns that the prompt already has.
    is_whole: `records` has all of the user's memories.
    as_shown: masks and marks the line of a memory.
    """

    records: Sequence[Belief | Memory | Relationship] = ()
    calendar: Calendar = Calendar()
    today: str | None = None
    matches: Sequence[Match] | None = None
    parts: Mapping[str, Part] = {}
    known: Collection[str] = ()
    is_whole: bool = False
    as_shown: Callable[[Line], Line] = lambda line: line
    sources: Sources = Sources()


class Choice:
    """Chooses the relevant part from the lines that are not standing."""

    def __init__(self, budget: Budget, lines: Sequence[Line], material: Material) -> None:
        self._budget, self._material, self._whole_room = budget, material, budget.room
        self._own = [line for line in lines if line.is_own]
        self._common = [line for line in lines if not line.is_own]
        self._by_id = {name: line for line in lines for name in line.ids}
        self._knowledge_room = budget.room // _KNOWLEDGE
        # A text is asked about for each match that needs it, and in each step.
        self._says_nothing, self._is_answer = cache(is_small_talk), cache(answers)
        found = (self._by_id.get(match.id) for match in material.matches or ())
        # No text is cut, and none has a share, if all that matches takes only half the room.
        self._is_roomy = 2 * sum(len(line.text.encode()) for line in found if line) <= budget.room

    def lines(self) -> list[Line]:
        """The most wanted first."""
        budget, room, own = self._budget, self._whole_room, self._own
        found = [match for match in self._material.matches or () if match.id in self._by_id]
        good = [*islice(filter(self._is_worth_showing, found), _GOOD_HITS)]
        notes = [line for line in own if is_fact(line) or _is_note(line)]

        self._take(good[:_BEST_HITS])
        budget.because("urgent")
        budget.take_each([line] for line in _urgent(own))
        budget.because("note")
        budget.take_each(([line] for line in notes), room // _NOTES)
        self._take([match for match in good if not self._by_id[match.id].is_own])
        is_whole = self._material.is_whole and self._take_history()
        self._take(filter(self._is_worth_showing, filter(self._may_fit, found)))
        budget.because("room")
        budget.take_each([line] for line in own if line.said is None or _is_note(line))
        if not is_whole:
            is_asked = self._material.matches is not None
            self._take_latest(room // _LATEST_TURNS if is_asked else room)
        # A page that the query did not find is of no use, but a short fact may be.
        unasked = (line for line in self._common if self._material.matches is None or not line.said)
        budget.because("knowledge")
        budget.take_each(([line] for line in unasked), self._knowledge_room)
        return list(budget.lines.values())

    def _may_fit(self, match: Match) -> bool:
        return self._budget.may_take(self._by_id[match.id], self._material.parts)

    def _is_worth_showing(self, match: Match) -> bool:
        line = self._by_id[match.id]
        if match.question and self._answers(match.id, match.question):
            return not (match.is_beside and is_slight(self._by_id[match.question].text))
        return not (self._is_small_talk(line) or (match.is_beside and is_slight(line.text)))

    def _is_small_talk(self, line: Line) -> bool:
        return line.said is not None and not _is_note(line) and self._says_nothing(line.text)

    def _answers(self, reply_id: str, question_id: str) -> bool:
        reply, question = self._by_id.get(reply_id), self._by_id.get(question_id)
        return (
            reply is not None
            and question is not None
            and self._is_answer(reply.text, question.text)
        )

    def _group(self, match: Match) -> list[Line]:
        """What is needed to read the match, and then the match, which is the first to go."""
        needs = (self._by_id[name] for name in match.needs if name in self._by_id)
        group = [self._by_id[match.id], *(line for line in needs if not self._is_small_talk(line))]
        if match.question and self._answers(match.id, match.question):
            group.append(self._by_id[match.question])
        if match.answer and self._answers(match.answer, match.id):
            group.append(self._by_id[match.answer])
        return list({line.ids[0]: line for line in reversed(group)}.values())

    def _take(self, matches: Iterable[Match]) -> None:
        """Each with all that it needs. The better a long text matches, the more of it is shown."""
        budget = self._budget
        for match in matches:
            share = self._whole_room * max(math.exp(match.points) / _BEST_TEXT, 1 / _WEAK_TEXT)
            characters = self._whole_room if self._is_roomy else max(int(share), _SHORTEST_SHARE)
            before, is_own = budget.room, self._by_id[match.id].is_own
            most = before if is_own or self._is_roomy else self._knowledge_room
            budget.because("match", match.id)
            budget.take_cut(self._group(match), self._parts(match), characters, most)
            if not is_own:
                self._knowledge_room -= before - budget.room

    def _parts(self, match: Match) -> Mapping[str, Part]:
        """A long turn that a short reply answers is cut to its end, where the question is."""
        parts = self._material.parts
        if (
            not match.question
            or match.question not in parts
            or not self._answers(match.id, match.question)
        ):
            return parts
        text = self._material.as_shown(self._by_id[match.question]).text
        return {**parts, match.question: partial(_ending, text)}

    def _take_latest(self, most_bytes: int) -> None:
        """None is skipped for its size, or an old statement could show without what changed it."""
        budget, floor = self._budget, self._budget.room - most_bytes
        characters = max(self._whole_room // _BEST_TEXT, _SHORTEST_SHARE)
        budget.because("latest")
        for *asking, turn in _latest_turns(self._own):
            cuts = [(turn, _beginning), *((question, _ending) for question in asking)]
            parts: dict[str, Part] = {
                line.ids[0]: partial(cut, self._material.as_shown(line).text)
                for line, cut in cuts
                if len(line.text) > LONG_CHARACTERS
            }
            if not budget.take_cut([*asking, turn], parts, characters, budget.room - floor):
                return

    def _take_history(self) -> bool:
        """All of the user's memories, uncut, if they fit."""
        self._budget.because("history")
        return self._budget.take_whole([line for line in self._own if line.said is not None])


def _beginning(text: str, characters: int) -> str:
    return text[: characters - 1].rsplit(" ", 1)[0] + "…"


def _ending(text: str, characters: int) -> str:
    end = max(text.rfind("?"), text.rfind("？")) + 1
    start = end - characters + 2
    asked = text[:end] if start <= 0 else "…" + text[start:end].split(" ", 1)[-1]
    return asked if end == len(text) else f"{asked}…"


def is_fact(line: Line) -> bool:
    return line.section in ("beliefs", "people", "relationships")


def _is_note(line: Line) -> bool:
    """A memory that was written down, and not said in a conversation."""
    return line.said is not None and line.said.speaker is None and line.said.thread is None


def _urgent(lines: Sequence[Line]) -> Iterator[Line]:
    """Only a few of each kind, so that a pile of them cannot crowd out the rest."""
    for section in "reminders", "conflicts", "signals":
        of_kind = [line for line in lines if line.section == section]
        yield from [line for line in of_kind if "upcoming" not in line.attributes][
            :_URGENT_OF_A_KIND
        ]


def _latest_turns(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """What others than the assistant said, newest first, with the question of a short answer."""
    turns = [
        ((said.time.micros, said.position), said, line)
        for line in lines
        if (said := line.said) is not None and not _is_note(line)
    ]
    last: dict[str | None, Line] = {}
    spoken = []
    for when, said, line in sorted(turns, key=itemgetter(0)):
        if not said.is_by_assistant:
            spoken.append((when, line, last.get(said.thread)))
        last[said.thread] = line
    for _, line, question in sorted(spoken, key=itemgetter(0), reverse=True):
        is_short = len(line.text.split(maxsplit=_SHORT_ANSWER_WORDS)) <= _SHORT_ANSWER_WORDS
        if is_short and question is not None and answers(line.text, question.text):
            yield [question, line]
        elif states_something(line.text):
            yield [line]
