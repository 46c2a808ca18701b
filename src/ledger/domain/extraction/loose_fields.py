"""Put a proposed fact's fields into the forms that the prompt asks for, where that is plain."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime

from ledger.wire.common import Json

_DAY_FORMS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_MONTH_FORMS = ("%Y %m", "%m %Y", "%B %Y", "%b %Y")
_BETWEEN_PARTS = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|[\W_年月日]")
_WITH_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d)(:[\d.]+)? ?(Z|[+-]\d\d:\d\d)?")
_YET_TO_COME = re.compile(r"\b(?:next|tomorrow|soon|later|future|upcoming|in \w+ \w+s?)\b", re.I)
_NUMBER = re.compile(r"(\d*\.?\d+) ?(%?)", re.ASCII)


def tidied(fact: Json) -> Json:
    if not isinstance(fact, dict):
        return fact
    fields = {name.lower(): value for name, value in fact.items()}
    if isinstance(act := fields.get("act"), str):
        fields["act"] = act.strip().lower()
    if isinstance(confidence := fields.get("confidence"), str):
        fields["confidence"] = _confidence(confidence.strip().lower())
    for name in ("valid_from", "valid_to"):
        if isinstance(fields.get(name), str | int):
            fields[name] = _time(str(fields[name]).strip(), is_end=name == "valid_to")
    return fields


def _confidence(text: str) -> float | str:
    if match := _NUMBER.fullmatch(text):
        return float(match[1]) / (100 if match[2] else 1)
    return text


def _time(text: str, *, is_end: bool) -> str | None:
    """A time without an offset is in UTC. One that cannot be read is left out.

    But a start such as "next spring" stays, to be refused: without it, a plan would hold today.
    """
    if match := _WITH_CLOCK.fullmatch(text):
        return f"{match[1]}{match[2] or ':00'}{match[3] or 'Z'}"
    if days := _first_and_last_day(" ".join(_BETWEEN_PARTS.sub(" ", text).split())):
        return days[is_end].isoformat()
    return text if not is_end and _YET_TO_COME.search(text) else None


def _first_and_last_day(text: str) -> tuple[date, date] | None:
    if day := _parsed(text, _DAY_FORMS):
        return day, day
    if month := _parsed(text, _MONTH_FORMS):
        return month, month.replace(day=monthrange(month.year, month.month)[1])
    if year := _parsed(text, ("%Y",)):
        return year, year.replace(month=12, day=31)
    return None


def _parsed(text: str, forms: tuple[str, ...]) -> date | None:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(text, form).date()  # noqa: DTZ007 - a day has no zone
    return None
