"""The sentences of a turn: those around a quote, and those that ask something."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ledger.domain.intake import quotes

_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\bMrs)(?<!\b(?:e\.g|i\.e))\.[\"'”’)]?(?=\s)"
    r"|[!?…؟][\"'”’)]?(?=\s)|[。！？।\n]"
)
_QUESTION_END = re.compile(r"[?？؟][\W_]{0,5}$")
_REACH_CHARACTERS = 300
"""In text without full stops, a sentence reaches no further than this from its quote."""
_MOST_PLACES = 5


class Quoted(NamedTuple):
    """The whole sentences that a quote touches, and where in them it is."""

    text: str
    start: int
    end: int


def around(quote: str, text: str) -> Iterator[Quoted]:
    """For each of the first few places where the text has the quote."""
    for start, end in islice(quotes.spans_in(quote, text), _MOST_PLACES):
        first, last = max(start - _REACH_CHARACTERS, 0), end + _REACH_CHARACTERS
        stops = [stop.end() for stop in _END.finditer(text, first, last)]
        first = max((stop for stop in stops if stop <= start), default=first)
        last = min((stop for stop in stops if stop >= end), default=last)
        sentence = text[first:last].lstrip()
        first += len(text[first:last]) - len(sentence)
        yield Quoted(sentence.rstrip(), start - first, end - first)


def spans_of(text: str) -> list[tuple[int, int]]:
    stops = [0, *(stop.end() for stop in _END.finditer(text)), len(text)]
    return [(start, end) for start, end in pairwise(stops) if text[start:end].strip()]


def is_question(sentence: str) -> bool:
    return bool(_QUESTION_END.search(sentence.rstrip()))


def question_in(text: str) -> str:
    """From the sentence before its last questions, to which "Shall I do that?" refers, onwards."""
    text = text[-2 * _REACH_CHARACTERS :]
    spans = spans_of(text)
    asking = [place for place, span in enumerate(spans) if is_question(text[slice(*span)])]
    if not asking:
        return ""
    first = asking[-1]
    while first in asking:
        first -= 1
    return text[spans[max(first, 0)][0] :].strip()
