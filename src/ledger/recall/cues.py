"""What the wording of a query or a record gives away, beyond its terms. These know English."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {
    name: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for name in (month, month[:3], *(["sept"] if number == 9 else []))
}
_MONTH, _DAY = "|".join(_MONTH_OF), r"\d\d?(?=(?:st|nd|rd|th)?\b)"
_DATE = re.compile(
    r"\b(?P<iso>\d{4}-\d\d-\d\d)"
    rf"|(?P<during>\b(?:in|during|of|since|early|mid|late)[ -])?"
    rf"\b(?:(?P<day>{_DAY})\w* (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<later_day>{_DAY})\w*)?(?:,? ?(?P<year>\d{{4}})\b)?"
    r"|\b(?P<year_alone>(?:19|20)\d\d)\b"
)
_ASKS_WHEN = re.compile(
    r"^\W*(?:\w+ ){0,2}when\b|\bhow long\b|\b(?:what|which) (?:day|date|week|month|year|time)\b"
)
_TIME_WORDS = frozenset(
    f"""yesterday today tonight tomorrow ago last next recently since week weeks weekend month
    months year years monday tuesday wednesday thursday friday saturday sunday spring summer autumn
    winter {_MONTHS.replace(" may", "")}""".split()
)
_FIRST_PERSON = frozenset({"i", "my", "me", "we", "our"})
_NAME = re.compile(r"[a-z,] [\"“]?[A-Z][a-z]")
_EPOCH = date(1970, 1, 1).toordinal()
_MOST_DATES = 8


class Period(NamedTuple):
    """Days since 1970, with both ends."""

    first: int
    last: int


class Wording(NamedTuple):
    has_question: bool
    ends_in_question: bool
    tells_time: bool
    first_person: bool
    names: int


def wording_of(text: str, words: Sequence[str]) -> Wording:
    distinct = set(words)
    return Wording(
        "?" in text or "？" in text,
        text.rstrip().endswith(("?", "？")),
        not _TIME_WORDS.isdisjoint(distinct),
        not _FIRST_PERSON.isdisjoint(distinct),
        len(_NAME.findall(text)),
    )


def asks_when(query: str) -> bool:
    return _ASKS_WHEN.search(query.lower()) is not None


def periods_in(query: str, years: Sequence[int]) -> list[Period]:
    """The days, months and years that are named. A date without a year is in each of `years`."""
    periods: list[Period] = []
    for match in list(_DATE.finditer(query.lower()))[:_MOST_DATES]:
        with suppress(ValueError):  # There is no such day.
            periods += [
                Period(first.toordinal() - _EPOCH, last.toordinal() - _EPOCH)
                for first, last in _spans(match, years)
            ]
    return periods


def _spans(match: re.Match[str], years: Sequence[int]) -> Iterator[tuple[date, date]]:
    day = match["day"] or match["later_day"]
    if match["iso"]:
        yield date.fromisoformat(match["iso"]), date.fromisoformat(match["iso"])
    elif match["year_alone"]:
        yield date(int(match["year_alone"]), 1, 1), date(int(match["year_alone"]), 12, 31)
    elif day or match["year"] or match["during"]:  # Else it may be "may", or Jan.
        month = _MONTH_OF[match["month"]]
        for year in [int(match["year"])] if match["year"] else years:
            first, last = (int(day), int(day)) if day else (1, monthrange(year, month)[1])
            yield date(year, month, first), date(year, month, last)
