"""Whether two words are forms of one word, as "nursing" and "nurse", or "Казани" and "Казань"."""

import re

from ledger.domain.core.unicode import normalize

_ENGLISH = re.compile(
    r"\b(?:(?-i:I)|my|me|we|our|you|the|is|are|am|and|it|of|at|with|for|hi|yes|now|she|they)\b",
    re.IGNORECASE,
)
_ENGLISH_ENDING = re.compile(r"(?:ies|ied|es|ed|ing|(?<!s)s)$")
_ACCENTS = re.compile("[\u0300-\u036f]")
_HEBREW_OR_ARABIC = re.compile("[\u05d0-\u06ff]")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {str(number): word for number, word in enumerate(_NUMBERS.split())}
_SHORTEST_STEM, _LONG_STEM, _LONGEST_PREFIX = 3, 5, 3


def is_english(text: str) -> bool:
    return bool(_ENGLISH.search(text))


def is_prefixed(word: str) -> bool:
    """In Hebrew and Arabic, "in" and "the" join the front of a word."""
    return bool(_HEBREW_OR_ARABIC.match(word))


def is_form_of(said: str, base: str, *, english: bool) -> bool:
    """Both are in lower case. English has few endings, so there "Mary" is no form of "Mark"."""
    if not (said[0].isalpha() and base[0].isalpha()) or min(len(said), len(base)) < _SHORTEST_STEM:
        return False
    if is_prefixed(base) and said.endswith(base):
        return len(said) - len(base) <= _LONGEST_PREFIX
    if said[:2] != base[:2]:
        return False
    if english and said.isascii() and base.isascii():
        return not _english_bases(said).isdisjoint(_english_bases(base))
    said, base = (_ACCENTS.sub("", normalize("NFD", word)) for word in (said, base))
    stem = _shared_start(said, base)
    slack = 1 if stem >= _LONG_STEM else 0
    is_near = len(base) - stem <= 1 + slack and len(said) - stem <= 3 + 2 * slack
    return stem >= _SHORTEST_STEM and is_near


def _shared_start(first: str, second: str) -> int:
    differing = (n for n, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(first), len(second)))


def _english_bases(word: str) -> set[str]:
    ending = _ENGLISH_ENDING.search(word)
    if ending is None or ending.start() < 2:
        return {word}
    stem = word[: ending.start()]
    if ending[0] == "s":
        return {word, stem}
    if ending[0] in ("ies", "ied"):
        return {word, f"{stem}y", f"{stem}ie"}
    undoubled = stem[:-1] if stem[-1] == stem[-2] else stem
    return {base for base in (word, stem, f"{stem}e", undoubled) if len(base) >= _SHORTEST_STEM}
