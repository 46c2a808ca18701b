"""Whether a name is one that a person is looking for."""

import re
from collections.abc import Sequence

from ledger.domain.core.unicode import normalize

# Combining accents, and the ways to write an apostrophe.
_LEFT_OUT = re.compile("[\u0300-\u036f'\u2018\u2019\u02bb\u02bc]")
# Unicode does not take these apart into a letter and an accent. The last two are dashes.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("øłđðħŧ\u0131\u2010\u2013", "olddhti--", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
)


def words_sought(text: str) -> list[str]:
    return _plain(text).replace(",", " ").split()


def has_words(name: str, words: Sequence[str]) -> bool:
    """Whether each is somewhere in the name, in any order."""
    plain = _plain(name)
    return bool(words) and all(word in plain for word in words)


def _plain(text: str) -> str:
    """Equal for texts that differ only in case, accents and apostrophes."""
    apart = normalize("NFKD", normalize("NFKD", text).casefold())
    return normalize("NFC", _LEFT_OUT.sub("", apart)).translate(_PLAIN_LETTERS)
