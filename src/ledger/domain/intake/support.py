"""Whether a value is made of words that the user said, confirmed, or had on record."""

import re
from collections.abc import Sequence

from ledger.domain.intake import quotes
from ledger.domain.intake.inflections import is_english
from ledger.domain.intake.quotes import Words
from ledger.wire.common import Json

_DAY = re.compile(
    r"(?:\b(?:on|by|until|from|due|before) )?\b\d{4}-\d\d-(\d\d)(?:(?:T|,? (?:at )?)\d\d:[\d:]+)?"
)
_JOINING_WORDS = frozenset({"a", "an", "the", "to", "of", "on", "at", "in", "and", "for"})


def terms_to_support(value: Json) -> list[str]:
    """A plan's day is worked out, as `valid_from` is. Of a date alone, the day must be said."""
    if isinstance(value, str) and (day := _DAY.search(value)):
        return terms_to_support(_DAY.sub(" ", value)) or [day[1]]
    terms = quotes.terms_of(value)
    # Capitals tell "vitamin A" from an article.
    joining = _JOINING_WORDS.intersection(value.split()) if isinstance(value, str) else set()
    return [term for term in terms if term not in joining] or terms


def lacking(terms: Sequence[str], words: Words, *, english: bool) -> list[str]:
    return [term for term in terms if not words.have(term, english=english)]


def is_an_edit(value: Json, old: Json, borrowed: Sequence[str], quote: str) -> bool:
    """Whether the old value has the `borrowed` words, and the user spoke of what differs.

    "Bumped to 3.13" makes "Python 3.13" of "Python 3.11", and "got the milk" shortens a list.
    """
    before, after = set(terms_to_support(old)), set(terms_to_support(value))
    if not before.issuperset(borrowed):
        return False
    if before == after:  # Only its day differs.
        return True
    said = Words(quote)
    is_added = bool(after - before)
    return is_added or any(said.have(term, english=is_english(quote)) for term in before - after)
