"""Values as text for people. Nothing here makes markup, so all that it gives is escaped."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise, takewhile
from typing import Any

import msgspec

from ledger.domain.core.validity import last_day
from ledger.domain.intake.quotes import span_in
from ledger.domain.people.signals import sign_of
from ledger.service.browsing.standings import Fate
from ledger.wire.codec import decode, encode
from ledger.wire.common import Json, Record
from ledger.wire.relationships import Relationship
from ledger.wire.time import SECOND, Time

_NOTHING = "–"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TELLING_FIELDS = (
    *("subject", "predicate", "value", "from_subject", "relationship_type", "to_subject"),
    *("question", "choice", "name", "type", "content", "action", "reason", "reference"),
    *("email", "orcid", "label", "extractor", "actual"),
)
_BRIEF_CHARACTERS = 140
_AROUND_CHARACTERS = 40


def text(value: Json) -> str:
    if isinstance(value, Time):
        return when(value)
    return value if isinstance(value, str) else encode(value).decode()


def brief(value: Json, length: int = _BRIEF_CHARACTERS) -> str:
    whole = text(value)
    return whole if len(whole) <= length else f"{whole[: length - 1]}…"


def parted(value: Json, other: Json) -> tuple[str, str, str]:
    """The start that it shares with the other, what differs, and the end that it shares."""
    own, theirs = text(value), text(other)
    start = _shared(own, theirs)
    end = len(own) - _shared(own[start:][::-1], theirs[start:][::-1])
    return own[:start], own[start:end], own[end:]


def _shared(own: str, theirs: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, own, theirs)))


def brief_beside(value: Json, others: Iterable[Json]) -> tuple[str, str, str]:
    """As `brief`, but cut so as to show the difference from the other that starts most alike."""
    whole, around = text(value), _AROUND_CHARACTERS
    if len(whole) <= _BRIEF_CHARACTERS:
        return whole, "", ""
    parts = (parted(value, other) for other in others if text(other) != whole)
    start, middle, end = max(parts, key=lambda one: len(one[0]), default=("", "", ""))
    if len(start) <= 2 * around:
        return brief(whole), "", ""
    return f"{start[:around]}…{start[-around:]}", brief(middle), brief(end, around)


def indented(json: str) -> str:
    return msgspec.json.format(json, indent=2)


def day(time: Time, year: bool = True) -> str:
    return f"{time.day} {_MONTHS[time.month - 1]}" + (f" {time.year}" if year else "")


def when(time: Time) -> str:
    return f"{day(time)}, {time:%H:%M}"


def is_about(time: Time | None, other: Time | None) -> bool:
    """Whether a person would call them the same moment."""
    return time is not None and other is not None and abs(time.micros - other.micros) < SECOND


def end(valid_to: Time, with_clock: bool = True) -> str:
    """An interval that ends at midnight is shown with its last day."""
    if last := last_day(valid_to):
        return day(last)
    return when(valid_to) if with_clock else day(valid_to)


def share(fraction: float | None) -> str:
    """Rounded, unless one decimal says it all. Only certainty is 100%, and only nothing 0%."""
    if fraction is None:
        return _NOTHING
    if fraction == round(fraction, 3):
        return percent(fraction)
    whole = f"{fraction:.0%}"
    return percent(round(min(max(fraction, 0.001), 0.999), 3)) if whole in ("0%", "100%") else whole


def percent(fraction: float) -> str:
    """For a target or a threshold: to all the six decimals that the ledger keeps."""
    return f"{100 * fraction:.4f}".rstrip("0").rstrip(".") + "%"


def score(value: float | None, form: str = ".3f") -> str:
    return _NOTHING if value is None else format(value, form).replace("-", "−")


def counted(count: int, noun: str = "", plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or (noun and f'{noun}s')}".rstrip()


def tone(fate: Fate) -> str:
    return {"holds": "good", "retracted": "bad", "corrected": "bad"}.get(fate, "plain")


def only(names: Iterable[str | None]) -> str | None:
    """The name that all of them are, if there is one."""
    distinct = set(names)
    return distinct.pop() if len(distinct) == 1 else None


def marked(said: str, quoted: Iterable[str | None]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is part of one of these quotes."""
    spans = list(filter(None, (span_in(one, said) for one in set(quoted) if one)))
    cuts = sorted({0, len(said), *(cut for span in spans for cut in span)})
    return [
        (said[start:end], any(first <= start < last for first, last in spans))
        for start, end in pairwise(cuts)
    ]


def sentence(edge: Relationship) -> str:
    return f"{edge.from_subject} {edge.relationship_type} {edge.to_subject}"


def fields(record: Record) -> dict[str, Json]:
    """Those that have a value, under their names in the API."""
    values = msgspec.structs.astuple(record)
    named = dict(zip(record.__struct_encode_fields__, values, strict=True))
    return {name: value for name, value in named.items() if value not in (None, (), [], {})}


def gist(named: Mapping[str, Json]) -> str:
    """A record or an event's body in one line."""
    parts = [brief(named[name], 80) for name in _TELLING_FIELDS if named.get(name) is not None]
    if named.get("recipient") is not None:
        parts.append(f"shared with {brief(named['recipient'], 80)}")
    if named.get("days") is not None and named.get("kind") is not None:
        parts.append(f"each {text(named['kind'])} after {named['days']} days")
    if isinstance(named.get("correct"), bool):
        parts.append("right" if named["correct"] else "wrong")
    return " · ".join(parts)


FILTERS: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (text, brief, indented, day, when, share, score, counted)},
    **{one.__name__: one for one in (percent, end, tone, only, marked, fields, gist, sign_of)},
    **{one.__name__: one for one in (parted, brief_beside, is_about)},
    "body": lambda json: decode(dict[str, Json], json),
    "sentence": sentence,
    "time": Time.of,
    "words": lambda name: name.replace("_", " "),
}
