"""Whether a text repeats something that is to be forgotten."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from math import ceil
from typing import NamedTuple

from ledger.domain.beliefs.items import indexed_value
from ledger.domain.core.likeness import as_text
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.search.small_talk import is_small_talk
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json, Record
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship

Terms = Callable[[str], set[int]]
"""Gives the stems of a text's words, less those that say nothing, such as "the"."""

_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"[.!?\n]")
_ANSWERS = ("true", "false", "yes", "no")
_LONG_WORD = 6
_TERMS_OF_A_STATEMENT = 10
_SHORTEST_NAME = 4
_SHORTEST_TELLING_VALUE = 3


class Wording(NamedTuple):
    """The words of one record.

    telling: those that can give it away alone, which are names, codes and long words.
    topic: a value such as 7 could mean anything, so a text needs one of these as well.
    """

    terms: Set[int]
    telling: Set[int]
    topic: Set[int] = frozenset()


class Wordings:
    """The words of all that is being forgotten."""

    def __init__(self, terms_of: Terms) -> None:
        self._terms_of = terms_of
        self._by_term: dict[int, list[Wording]] = defaultdict(list)
        self._telling: set[int] = set()
        self._telling_of_statements: set[int] = set()

    def add(self, record: Record, *, is_incidental: bool = False) -> None:
        """No single word gives away what `is_incidental`, and nothing does if it is small talk."""
        wording = self._wording_of(record)
        if is_incidental:
            if isinstance(record, Memory) and is_small_talk(record.content):
                return
            wording = wording._replace(telling=frozenset())
        self._telling |= wording.telling
        if len(wording.terms) <= _TERMS_OF_A_STATEMENT:
            self._telling_of_statements |= wording.telling
        for term in wording.terms:
            self._by_term[term].append(wording)

    def terms_in(self, text: str) -> set[int]:
        """Those of the forgotten words that the text has."""
        return {term for term in self._terms_of(text) if term in self._by_term}

    def are_stated_in(self, text: str) -> bool:
        """Whether it has every word of one record."""
        return any(shared == total for shared, total in self._overlaps(text, frozenset()))

    def are_repeated_in(self, text: str, prompted: Set[int] = frozenset()) -> bool:
        """Whether it has half of one record's words, and two if there are two.

        It does not count if all that it shares was `prompted`, by a question for example.
        """
        overlaps = self._overlaps(text, prompted)
        return any(shared >= min(total, max(2, ceil(total / 2))) for shared, total in overlaps)

    def are_given_away_by(self, text: str, usual: Set[int]) -> bool:
        """Whether it repeats them, or has a telling word that is not among the user's `usual`."""
        return bool(self._terms_of(text) & self._telling - usual) or self.are_repeated_in(text)

    def are_brought_up_by(self, text: str, usual: Set[int], prompted: Set[int]) -> bool:
        """A stricter test, for a text that may never have seen them.

        A long record has many telling words, so one of those could be there by chance.
        """
        is_told = self._terms_of(text) & self._telling_of_statements - usual
        return bool(is_told) or self.are_repeated_in(text, prompted)

    def _overlaps(self, text: str, prompted: Set[int]) -> Iterator[tuple[int, int]]:
        """For each record that it touches, how many words it shares, and of how many."""
        terms = self._terms_of(text)
        touched = {id(own): own for term in terms - prompted for own in self._by_term.get(term, ())}
        for wording in touched.values():
            if not wording.topic or terms & wording.topic:
                yield len(terms & wording.terms), len(wording.terms)

    def _wording_of(self, record: Record) -> Wording:
        if isinstance(record, Memory):
            return self._of_text(record.content)
        if isinstance(record, Relationship):
            ends = {record.from_subject, record.to_subject} - {f"{USER_PREFIX}{record.user_id}"}
            names = " ".join(end.rpartition(":")[2].title() for end in sorted(ends))
            return self._of_text(f"{record.relationship_type} {names}")
        if not isinstance(record, Belief):
            return Wording(frozenset(), frozenset())
        text, topic = text_in(indexed_value(record)), self._terms_of(record.predicate)
        wording = self._of_text(text)
        if not wording.terms or text.casefold() in _ANSWERS:
            return Wording(topic, frozenset())
        if not any(map(str.isalpha, text)) or len(text.encode()) < _SHORTEST_TELLING_VALUE:
            return wording._replace(topic=topic)
        return wording

    def _of_text(self, text: str) -> Wording:
        telling = [
            word
            for sentence in _SENTENCE_END.split(text)
            for place, word in enumerate(_WORD.findall(sentence))
            if _is_telling(word, opens_sentence=place == 0)
        ]
        return Wording(self._terms_of(text), self._terms_of(" ".join(telling)))


def text_in(value: Json) -> str:
    """The strings and numbers of a value, without its keys."""
    if isinstance(value, dict | list):
        return "\n".join(map(text_in, value.values() if isinstance(value, dict) else value))
    return "" if value is None else as_text(value)


def _is_telling(word: str, *, opens_sentence: bool) -> bool:
    if len(word) >= _LONG_WORD or (word.isupper() and len(word) >= _SHORTEST_TELLING_VALUE):
        return True
    is_name = word[0].isupper() and not opens_sentence
    return len(word) >= _SHORTEST_NAME and (is_name or any(map(str.isdigit, word)))
