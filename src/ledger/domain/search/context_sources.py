"""The sentences that extracted beliefs came from, by which a reader can tell a wrong one."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from ledger.domain.core.calendars import Calendar
from ledger.domain.intake import sentences
from ledger.domain.intake.quotes import Words
from ledger.domain.search.context_lines import Line, of_record
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory

_MOST_TURNS = 3
"""Of a belief that was said many times, only the first few turns are looked at."""
_LONGEST_SENTENCE = 700
_GAP = " … "


def turns_of(belief: Belief) -> Sequence[str]:
    return belief.derived_from[:_MOST_TURNS] if belief.extractor else ()


class Sources:
    """Finds a line's sentences when it is first asked, since most lines are never shown.

    turns: by id, those that stand. as_shown: masks and marks the line of one.
    """

    def __init__(
        self,
        beliefs: Iterable[Belief] = (),
        turns: Mapping[str, Memory] | None = None,
        calendar: Calendar = Calendar(),  # noqa: B008 - it is frozen
        as_shown: Callable[[Line], Line] = lambda line: line,
    ) -> None:
        self._beliefs = {belief.id: belief for belief in beliefs if belief.extractor}
        self._turns, self._calendar, self._as_shown = turns or {}, calendar, as_shown
        self._found: dict[str, list[Line]] = {}

    def of(self, line: Line) -> list[Line]:
        """A line of a turn for each sentence."""
        for name in line.ids:
            if name in self._beliefs and name not in self._found:
                self._found[name] = self._of_belief(self._beliefs[name])
        return [source for name in line.ids for source in self._found.get(name, ())]

    def added_to(
        self, chosen: Sequence[Line], standing: Iterable[Line], known: Collection[str]
    ) -> list[Line]:
        """The chosen lines, and the sentences that they and the standing ones lack.

        known: the turns that the prompt already has.
        """
        standing, lines = list(standing), {line.ids[0]: line for line in chosen}
        elsewhere = {*known, *(line.ids[0] for line in standing)}
        passages: dict[str, list[str]] = {}
        for source in (source for line in (*standing, *chosen) for source in self.of(line)):
            if (name := source.ids[0]) not in elsewhere:
                own = passages.setdefault(name, [lines[name].text] if name in lines else [])
                lines.setdefault(name, source)
                if not any(source.text in passage for passage in own):
                    own.append(source.text)
        for name, own in passages.items():
            lines[name] = replace(lines[name], text=_joined(own, self._line(name).text))
        return list(lines.values())

    def _of_belief(self, belief: Belief) -> list[Line]:
        """The user's sentence, after the assistant's question if the belief draws on that."""
        asked: list[Line] = []
        for name in (name for name in turns_of(belief) if name in self._turns):
            line = self._line(name)
            if self._turns[name].role == "assistant":
                question = sentences.question_in(line.text)
                asked = [replace(line, text=question)] if question else []
            elif sentence := _sentence(belief, line.text):
                return [*asked, replace(line, text=sentence)]
        return []

    def _line(self, name: str) -> Line:
        return self._as_shown(of_record(self._turns[name], self._calendar))


def _sentence(belief: Belief, text: str) -> str | None:
    """Without its quote, which may have been erased, the first that has its value."""
    found = [place.text for place in sentences.around(belief.quote or "", text)]
    candidates = found or [text[slice(*span)].strip() for span in sentences.spans_of(text)]
    stating = (sentence for sentence in candidates if Words(sentence).support(belief.value))
    sentence = next(stating, found[0] if found else None)
    return sentence and sentence[:_LONGEST_SENTENCE]


def _joined(passages: Sequence[str], whole: str) -> str:
    """In the turn's order, with a mark where something between them is left out."""
    placed = sorted((whole.find(passage.strip("… ")), passage) for passage in passages)
    text, end = "", 0
    for start, passage in placed:
        if text and passage in text:
            continue
        is_next = end <= start and not whole[end:start].strip()
        text += (" " if is_next else _GAP) + passage if text else passage
        end = start + len(passage)
    return text
