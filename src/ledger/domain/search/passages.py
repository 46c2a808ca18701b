"""The clauses of a text, and those of them that state a value."""

import re
from collections.abc import Sequence

from ledger.domain.intake.quotes import Words
from ledger.wire.common import Json

Span = tuple[int, int]

# Punctuation ends a clause in any language. The conjunctions are English.
_BREAK = re.compile(
    r"(?:(?:(?<=[.!?])\s|(?<=[。！？])|[,;]\s|[，、；\n]|\s[-–—]\s|—"
    r"|\b(?:and|but|though|although|while|because|plus)\s)\s*)+"
)
_MOST_CLAUSES_OF_A_VALUE = 4


class Clauses:
    """A text, cut into clauses."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans: list[Span] = []
        start = 0
        for end, following in [*(cut.span() for cut in _BREAK.finditer(text)), (len(text), 0)]:
            clause = text[start:end]
            if any(map(str.isalnum, clause)):
                self.spans.append((end - len(clause.lstrip()), start + len(clause.rstrip())))
            start = following
        self._words: dict[Span, Words] = {}

    def stating(self, value: Json) -> list[Span]:
        """The shortest runs of clauses that have all its words, as "Austin, Texas" takes two."""
        for length in range(_MOST_CLAUSES_OF_A_VALUE):
            pairs = zip(self.spans, self.spans[length:], strict=False)
            runs = [(first[0], last[1]) for first, last in pairs]
            if found := [run for run in runs if self.words(run).support(value)]:
                return found
        return []

    def words(self, span: Span) -> Words:
        if span not in self._words:
            self._words[span] = Words(self.text[span[0] : span[1]])
        return self._words[span]

    def parts(self, spans: Sequence[Span]) -> list[str]:
        """The clauses that the spans touch, with neighbours joined. Empty if they touch all."""
        touched = [any(overlap(clause, span) for span in spans) for clause in self.spans]
        if all(touched):
            return []
        joined: list[Span] = []
        for place, (start, end) in enumerate(self.spans):
            if touched[place]:
                follows = place > 0 and touched[place - 1]
                joined.append((joined.pop()[0] if follows else start, end))
        return list(dict.fromkeys(self.text[start:end] for start, end in joined))


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]
