"""The days that a query names, outright or counting back from today. These know English."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

_MONTH_OF = {
    name: number
    for number, month in enumerate(MONTHS.split(), 1)
    for name in (month, month[:3], *(["sept"] if number == 9 else []))
}
_MONTH, _DAY = "|".join(_MONTH_OF), r"\d\d?(?=(?:st|nd|rd|th)?\b)"
_DATE = re.compile(
    r"\b(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?)(?!\d)"
    r"|\b(?P<iso_month>(?:19|20)\d\d-(?:0\d|1[012]))\b"
    r"|\b(?P<numeric>\d\d?[/.]\d\d?[/.]\d{4})\b"
    rf"|(?P<during>\b(?:in|during|of|since|early|mid|late|last|this)[ -])?"
    rf"\b(?:(?P<day>{_DAY})\w* (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?:the )?(?P<later_day>{_DAY})\w*)?(?:,? ?(?P<year>\d{{4}})\b)?"
    r"|\b(?:in|during|of) (?P<year_alone>(?:19|20)\d\d)\b(?![-/]\d)"
)
_COUNTS = {"a": 1, "an": 1, "a couple of": 2} | {
    word: number
    for number, word in enumerate(
        "one two three four five six seven eight nine ten eleven twelve".split(),  # noqa: SIM905
        1,
    )
}
_COUNT, _UNIT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}", "day|weekend|week|month|year"
_RELATIVE = re.compile(
    r"\b(?:(?P<yesterday>(?:day before )?yesterday|last night)"
    r"|(?P<today>today|tonight|this (?:morning|afternoon|evening))"
    rf"|(?P<count>{_COUNT}) (?P<counted>{_UNIT})s? ago"
    rf"|(?:the (?:last|past)|past|last(?= (?:{_COUNT}) ))(?: (?P<span>{_COUNT}))? "
    rf"(?P<spanned>{_UNIT})s?(?! of)"
    rf"|(?<!the )(?P<which>last|this) (?P<unit>{_UNIT})"
    rf"|(?P<before>last|on|this) (?P<weekday>{WEEKDAYS.replace(' ', '|')}))\b"
)
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had|ha(?:ve|s) (?:i|we|you|s?he|they)|\w+[^e\W]ed)\b")
_DAYS_IN = {"day": 1, "weekend": 7, "week": 7, "month": 31, "year": 366}
_EPOCH = date(1970, 1, 1)
_MOST_DATES = 8

_Span = tuple[date, date]


class DayRange(NamedTuple):
    """Days since 1970, with both ends."""

    first: int
    last: int


def names_a_day(query: str) -> bool:
    """False only if `periods_in` would find nothing."""
    query = query.lower()
    return bool(_RELATIVE.search(query) or _DATE.search(query))


def periods_in(query: str, years: Sequence[int], today: int) -> list[DayRange]:
    """A date without a year is in each of `years`.

    Beside a date, "last week" counts from that and not from today, so it is passed over.
    """
    query, now = query.lower(), _EPOCH + timedelta(today)
    spans: list[_Span] = []
    for match in list(_DATE.finditer(query))[:_MOST_DATES]:
        for year, month, day in _dates(match, years):
            with suppress(ValueError):  # There is no such day.
                spans.append(_span(year, month, day))
    looks_back = _PAST_TENSE.search(query) is not None
    for match in [] if spans else list(_RELATIVE.finditer(query))[:_MOST_DATES]:
        # "What should I cook today?" does not ask what happened today.
        if looks_back or not (match["today"] or {match["which"], match["before"]} & {"this", "on"}):
            with suppress(ValueError, OverflowError):
                spans.append(_relative(match, now))
    return [DayRange((first - _EPOCH).days, (last - _EPOCH).days) for first, last in spans]


def _dates(
    match: re.Match[str], years: Sequence[int]
) -> Iterator[tuple[int, int | None, int | None]]:
    day, numbers = match["day"] or match["later_day"], list(map(int, re.findall(r"\d+", match[0])))
    if match["iso"]:
        yield numbers[0], numbers[1], numbers[2]
    elif match["iso_month"]:
        yield numbers[0], numbers[1], None
    elif match["numeric"]:  # The day may come first, or the month.
        yield from ((numbers[2], numbers[0], numbers[1]), (numbers[2], numbers[1], numbers[0]))
    elif match["year_alone"]:
        yield numbers[0], None, None
    elif day or match["year"] or match["during"]:  # Else it may be "may", or Jan.
        for year in [int(match["year"])] if match["year"] else years:
            yield year, _MONTH_OF[match["month"]], int(day) if day else None


def _span(year: int, month: int | None = None, day: int | None = None) -> _Span:
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    if day is None:
        return date(year, month, 1), date(year, month, monthrange(year, month)[1])
    return date(year, month, day), date(year, month, day)


def _relative(match: re.Match[str], today: date) -> _Span:
    if match["yesterday"]:
        return _back("day", 2 if "before" in match[0] else 1, today)
    if match["counted"]:
        return _back(match["counted"], _number(match["count"]), today)
    if match["spanned"]:
        return today - timedelta(_DAYS_IN[match["spanned"]] * _number(match["span"] or "a")), today
    if match["unit"]:
        back = match["which"] == "last" or (match["unit"] == "weekend" and today.weekday() < 5)
        return _back(match["unit"], int(back), today)
    if match["weekday"]:
        days = (today.weekday() - WEEKDAYS.split().index(match["weekday"])) % 7
        return _back("day", days or 7 * (match["before"] == "last"), today)
    return today, today


def _back(unit: str, count: int, today: date) -> _Span:
    """The day, weekend, week, month or year so many before this one."""
    if unit == "day":
        return today - timedelta(count), today - timedelta(count)
    if unit == "year":
        return _span(today.year - count)
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 - count, 12)
        return _span(year, month + 1)
    monday = today - timedelta(today.weekday() + 7 * count)
    return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6)


def _number(count: str) -> int:
    return _COUNTS.get(count) or int(count)
