"""Whether someone said these words, and whether a value is made of them."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from ledger.domain.core.likeness import as_text
from ledger.domain.core.unicode import normalize
from ledger.domain.intake.inflections import NUMBER_WORDS, is_form_of, is_prefixed
from ledger.wire.common import Json

_MARKS = "\"'`\u00ab\u00b4\u00bb\u02bc\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u201f\u2032\u2033"
_MARKS += "\u2039\u203a\u300c\u300d\u300e\u300f\uff02\uff07"
_ONE_MARK = str.maketrans(dict.fromkeys(_MARKS, "'"))
# Thai to Myanmar, Hangul, Khmer, kana and Han: there, no space ends a word.
_UNSPACED = "\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af"
# Accents, and the vowels of Hebrew, Arabic and India's scripts, are not letters to `re`.
_SIGNS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0dff"
_TERM = re.compile(
    r"(?P<number>(?:(?<!\w)-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)"
    rf"|(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?:[^\W\d_{_UNSPACED}]|(?!\d)[{_SIGNS}])+[+#]*"
)
# With the signs that Unicode may join to it.
_LETTER = re.compile(rf"\S[{_SIGNS}\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*")


def folded(text: str) -> str:
    """Equal for texts that differ only in case, spacing and kinds of quotation mark."""
    return "".join(_lower(text.translate(_ONE_MARK)).split())


def is_in(quote: str, folded_text: str) -> bool:
    words = folded(quote).strip("'")
    return bool(words) and words in folded_text


def span_in(quote: str, text: str) -> tuple[int, int] | None:
    """Where the text first says it, as `is_in` would find it."""
    return next(spans_in(quote, text), None)


def spans_in(quote: str, text: str) -> Iterator[tuple[int, int]]:
    words = folded(quote).strip("'")
    letters, spans = _letters_of(text)
    at = letters.find(words) if words else -1
    while at >= 0:
        yield spans[at][0], spans[at + len(words) - 1][1]
        at = letters.find(words, at + 1)


def _letters_of(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text folded, and where each of its characters came from."""
    letters = list(_LETTER.finditer(text))
    forms = {letter: folded(letter) for letter in {match[0] for match in letters}}
    spans = [match.span() for match in letters for _ in forms[match[0]]]
    return "".join(forms[match[0]] for match in letters), spans


def terms_of(value: Json) -> list[str]:
    """Its words and numbers, in lower case. A text that has none, such as an emoji, is one."""
    texts = (text for text in _texts(value) if text.strip())
    found = ([term[0] for term in _TERM.finditer(_lower(text))] or [folded(text)] for text in texts)
    return [term for terms in found for term in terms]


def places_of(terms: Sequence[str], text: str, *, english: bool) -> list[tuple[int, int, str]]:
    """Where the text has one of the terms in any form, and which. In the text's order."""
    places = []
    for match in _TERM.finditer(text):
        word = _lower(match[0])
        for term in terms:
            if match["unspaced"] and (at := word.find(term)) >= 0:
                places.append((match.start() + at, match.start() + at + len(term), term))
            elif word in (term, NUMBER_WORDS.get(term)) or is_form_of(word, term, english=english):
                places.append((*match.span(), term))
    return sorted(places)


class Words:
    """A text's words and numbers."""

    def __init__(self, text: str) -> None:
        self._terms = {_term(match) for match in _TERM.finditer(_lower(text))}
        self._whole = folded(text)

    def support(self, value: Json) -> bool:
        """Whether the value says something, and each of its words and numbers is among them."""
        texts = [text for text in _texts(value) if text.strip()]
        for text in texts:
            terms = list(_TERM.finditer(_lower(text)))
            if not (all(map(self._has, terms)) if terms else folded(text) in self._whole):
                return False
        return bool(texts)

    def have(self, term: str, *, english: bool) -> bool:
        """Whether one of `terms_of` is among them, in that form or another."""
        if NUMBER_WORDS.get(term) in self._terms:
            return True
        match = _TERM.fullmatch(term)
        if match is None:
            return term in self._whole
        words = (word for word in self._terms if isinstance(word, str) and word[:2] == term[:2])
        if is_prefixed(term):
            words = (word for word in self._terms if isinstance(word, str))
        return self._has(match) or any(is_form_of(word, term, english=english) for word in words)

    def _has(self, term: re.Match[str]) -> bool:
        return term[0] in self._whole if term["unspaced"] else _term(term) in self._terms


def longest_term(value: Json) -> str:
    """A text that supports the value has this in it, once it is `without_separators`."""
    terms = (term[0] for text in _texts(value) for term in _TERM.finditer(_lower(text)))
    return max(terms, key=len, default="").replace(",", "").partition(".")[0]


def without_separators(text: str) -> str:
    """In lower case, and with 1,200 written as 1200."""
    return _lower(text).replace(",", "")


def _lower(text: str) -> str:
    return normalize("NFKC", text).casefold()


def _term(match: re.Match[str]) -> str | Decimal:
    return Decimal(match[0].replace(",", "")) if match["number"] else match[0]


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield as_text(value)
