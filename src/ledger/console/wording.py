"""Values as text for people. Nothing here makes markup, so all that it gives is escaped."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from ledger.domain.signals import sign_of
from ledger.wire.beliefs import Belief
from ledger.wire.codec import decode, encode
from ledger.wire.common import Json, Record
from ledger.wire.time import Time

_NOTHING = "–"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TELLING_FIELDS = (
    *("subject", "predicate", "value", "from_subject", "relationship_type", "to_subject"),
    *("question", "choice", "name", "type", "content", "action", "reason", "reference"),
)


class State(NamedTuple):
    label: str
    tone: str


def text(value: Json) -> str:
    if isinstance(value, Time):
        return when(value)
    return value if isinstance(value, str) else encode(value).decode()


def brief(value: Json, length: int = 140) -> str:
    whole = text(value)
    return whole if len(whole) <= length else f"{whole[: length - 1]}…"


def indented(json: str) -> str:
    return msgspec.json.format(json, indent=2)


def day(time: Time, year: bool = True) -> str:
    return f"{time.day} {_MONTHS[time.month - 1]}" + (f" {time.year}" if year else "")


def when(time: Time) -> str:
    return f"{day(time)}, {time:%H:%M}"


def share(fraction: float | None) -> str:
    """Only certainty is shown as 100%, and only nothing as 0%."""
    if fraction is None:
        return _NOTHING
    whole = f"{fraction:.0%}"
    if whole in ("0%", "100%") and 0 < fraction < 1:
        return f"{min(max(fraction, 0.001), 0.999):.1%}"
    return whole


def score(value: float | None, form: str = ".3f") -> str:
    return _NOTHING if value is None else format(value, form).replace("-", "−")


def counted(count: int, noun: str = "", plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or (noun and f'{noun}s')}".rstrip()


def state(belief: Belief, holds: bool) -> State:
    if belief.status == "retracted":
        return State("retracted", "bad")
    if belief.corrected:
        return State("corrected", "bad")
    if holds:
        return State("holds", "good")
    return State("superseded" if belief.status == "superseded" else "not in force", "plain")


def fields(record: Record) -> dict[str, Json]:
    """Those that have a value."""
    named = msgspec.structs.asdict(record)
    return {name: value for name, value in named.items() if value not in (None, (), [], {})}


def gist(named: Mapping[str, Json]) -> str:
    """A record or an event's body in one line."""
    parts = [brief(named[name], 80) for name in _TELLING_FIELDS if named.get(name) is not None]
    if isinstance(named.get("correct"), bool):
        parts.append("right" if named["correct"] else "wrong")
    return " · ".join(parts)


FILTERS: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (text, brief, indented, day, when, share, score, counted)},
    **{one.__name__: one for one in (state, fields, gist, sign_of)},
    "body": lambda json: decode(dict[str, Json], json),
    "time": Time.of,
    "words": lambda name: name.replace("_", " "),
}
