"""What the wording of a query or a record gives away, beyond its terms. These know English."""

import re
from collections.abc import Collection

from ledger.recall.dates import MONTHS, WEEKDAYS

_ASKS_WHEN = re.compile(
    r"^\W*(?:\w+ ){0,2}when\b|\bhow long\b|\b(?:what|which) (?:day|date|week|month|year|time)\b"
)
_ASKS_OF_ASSISTANT = re.compile(
    r"\b(?:did|have|had) you\b"
    r"|\byou(?:['’]ve| have| had)? (?:\w+[^e\W]ed|said|told|gave|wrote|made)\b"
    r"|\byour\b|\bassistant\b|\bsummar|\brecap\b"
)
_TIME_WORDS = frozenset(
    f"""yesterday today tonight tomorrow ago last next recently since week weeks weekend month
    months year years spring summer autumn winter {WEEKDAYS} {MONTHS.replace(" may", "")}""".split()
)
_FIRST_PERSON = frozenset({"i", "my", "me", "we", "our"})
# Capitals are rare, so it is quicker to find one and then look at what stands before it.
_NAME = re.compile(r'[A-Z](?:(?<=[a-z,] .)|(?<=[a-z,] ["“].))[a-z](?: ["“]?[A-Z][a-z])?')


def has_question(text: str) -> bool:
    return "?" in text or "？" in text


def ends_in_question(text: str) -> bool:
    return has_question(text.rstrip()[-1:])


def tells_time(words: Collection[str]) -> bool:
    return not _TIME_WORDS.isdisjoint(words)


def is_first_person(words: Collection[str]) -> bool:
    return not _FIRST_PERSON.isdisjoint(words)


def count_names(text: str) -> int:
    return len(_NAME.findall(text))


def asks_when(query: str) -> bool:
    return _ASKS_WHEN.search(query.lower()) is not None


def asks_of_assistant(query: str) -> bool:
    """Whether it asks what the assistant said, or for an account of what both sides did."""
    return _ASKS_OF_ASSISTANT.search(query.lower()) is not None
