"""The terms that a record is found by, and those that a query looks for.

Beside its words, a text has the parts of its identifiers, the families of its long words, and the
names that are spelled like common words.
"""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from ledger.recall.words import HAN, STOP_WORDS, stem_of, term_for, term_of, words_of

_FAMILY_LETTERS = 6
_SHARE_OF_A_NUMBER = 3  # Its parts in another order mean nothing, though a vector says they do.
_TOKENS = re.compile(r"[A-Za-z0-9]+(?:[-._/:@]+[A-Za-z0-9]+)*")
# A digit, a capital within a word, or a joint: a token without any of these has only one part.
_MAY_HAVE_PARTS = re.compile(
    r"[-._/:@0-9A-Z](?:(?<=[0-9])|(?<=[A-Za-z][A-Z])|(?<=[-._/:@])[A-Za-z0-9])"
)
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?:s\b|(?![a-z]))|[0-9]+")
_LONGEST_TOKEN = 200
_MOST_KEPT_WORDS = 100_000
# Before a pronoun or an article, as in "Will you", it only begins a sentence.
# `re` is far quicker to find a pattern that starts with a letter, so the boundary is checked after.
_CAPITALISED = re.compile(
    r"[A-Z](?<!\w.)[A-Za-z]+\b(?!['’]t| (?:I|you|he|she|it|we|they|the|an?|this|that|there)\b)"
)
_IN_A_SENTENCE = re.compile(r"[\w,] \Z")


class Sought(NamedTuple):
    """share: of one word's weight. optional: it counts only if some record has it."""

    term: int
    share: float = 1
    optional: bool = False


class _Identifier(NamedTuple):
    """A name from code, or an address, with its parts.

    So `getUser` meets `get_user` and "get user", and 10.0.1.12 is not 10.0.12.1.

    whole: it without punctuation.
    parts: those that are not among the text's words already.
    forms: the terms of the whole, and of each two parts in a row.
    """

    whole: str
    parts: list[str]
    forms: list[int]


class _PackedTerms(dict[str, bytes]):
    """A cache of each word's terms. A hit takes half as long as one in an `lru_cache`."""

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _MOST_KEPT_WORDS:
            self.clear()
        packed = self[word] = array("q", filter(None, (term_of(word), _family_of(word)))).tobytes()
        return packed


_PACKED = _PackedTerms()


def packed_terms(words: Sequence[str]) -> bytes:
    """The terms of a record's words and of their families, in eight bytes each."""
    return b"".join(map(_PACKED.__getitem__, words))


def wording_of(packed: bytes) -> int:
    """A number that texts share if they have the same terms in the same order."""
    return int.from_bytes(blake2b(packed, digest_size=8).digest(), signed=True)


def further_terms(text: str) -> list[int]:
    """Of a record, beyond those of its words."""
    terms = [_name(one) for one in _CAPITALISED.findall(text) if one.lower() in STOP_WORDS]
    for identifier in _identifiers(text):
        terms += [*identifier.forms, *map(term_of, identifier.parts)]
    return terms


def sought_by(query: str, is_known: Callable[[int], bool]) -> list[Sought]:
    """Empty if it has only words as common as "the". `is_known`: some record has this term."""
    words = list(dict.fromkeys(words_of(query, query=True)))
    sought = [Sought(_name(one)) for one in names_in(query)]
    for word in words:
        if family := _family_of(word):
            sought += [Sought(term_of(word), 0.5), Sought(family, 0.5)]
        elif word not in STOP_WORDS:
            sought.append(Sought(term_of(word)))
    lone = _lone_characters(words, is_known)
    for whole, parts, forms in _identifiers(query):
        share = 1 if whole.isalpha() else _SHARE_OF_A_NUMBER
        sought += [Sought(term, share, optional=True) for term in forms]
        lone += parts if whole.isalpha() and not is_known(term_of(whole)) else ()
    sought += [Sought(term_of(one), optional=True) for one in lone]
    return list({one.term: one for one in reversed(sought)}.values())[::-1]


def names_in(query: str) -> list[str]:
    """Common words that are written as names are: "Will" in "Who is Will?", or "IT"."""
    if query.isupper() or (query.istitle() and query.count(" ") > 2):
        return []
    return [
        match[0]
        for match in _CAPITALISED.finditer(query)
        if match[0].lower() in STOP_WORDS and match[0] != "User"
        if _IN_A_SENTENCE.search(query, max(match.start() - 2, 0), match.start())
        or (query.startswith(("'s", "’s"), match.end()) and not _is_contraction(match[0]))
    ]


def _is_contraction(word: str) -> bool:
    """Whether "'s" after it stands for "is"."""
    return word.lower().startswith(("wh", "th", "he", "she", "how", "it"))


@lru_cache(maxsize=1000)
def _name(word: str) -> int:
    return term_for("name", word)


def _family_of(word: str) -> int:
    """A stemmer leaves "asthma" and "asthmatic" apart. Their first letters relate them, or 0."""
    if word in STOP_WORDS or not word.isalpha() or len(stem := stem_of(word)) < _FAMILY_LETTERS:
        return 0
    return term_for("family", stem[:_FAMILY_LETTERS])


def _identifiers(text: str) -> Iterator[_Identifier]:
    """Most words are plain, so tokens are looked for only between the spaces around a hint."""
    end = 0
    while hint := _MAY_HAVE_PARTS.search(text, end):
        start, end = text.rfind(" ", end, hint.start()) + 1, text.find(" ", hint.end())
        end = len(text) if end < 0 else end
        tokens = (one for one in _TOKENS.findall(text, start, end) if len(one) <= _LONGEST_TOKEN)
        yield from filter(None, map(_identifier, tokens))


@lru_cache(maxsize=1000)
def _identifier(token: str) -> _Identifier | None:
    if len(parts := [one.lower() for one in _PARTS.findall(token)]) < 2:
        return None
    words = [token.lower()] if token.isalnum() else words_of(token)
    whole, new = "".join(parts), [one for one in parts if one not in words]
    forms = [
        *(term_for("parts", *two) for two in pairwise(parts)),
        *([] if whole in words else [term_of(whole)]),
    ]
    return _Identifier(whole, [one for one in new if one not in STOP_WORDS], forms)


def _lone_characters(words: Sequence[str], is_known: Callable[[int], bool]) -> list[str]:
    """A Han character may be a word, unless it is in a pair that some record has."""
    pairs = [word for word in words if len(word) == 2 and HAN.search(word)]
    paired = {one for pair in pairs if is_known(term_of(pair)) for one in pair}
    return sorted(set(HAN.findall("".join(pairs))) - paired - STOP_WORDS)
