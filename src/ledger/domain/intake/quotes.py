"""Whether someone said these words, and whether a value is made of them."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ledger.domain.core.likeness import as_text
from ledger.domain.core.unicode import normalize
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
    parts = [(one.span(), folded(one[0])) for one in _LETTER.finditer(text)]
    spans = [span for span, part in parts for _ in part]
    words = folded(quote).strip("'")
    at = "".join(part for _span, part in parts).find(words) if words else -1
    return None if at < 0 else (spans[at][0], spans[at + len(words) - 1][1])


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
