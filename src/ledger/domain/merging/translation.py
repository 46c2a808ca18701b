"""Rewrites another log's event for this one. It goes by the names of fields, not by kinds.

A field of one name means the same in every event: `subject` is a subject, `derived_from` has ids.
"""

from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from typing import Annotated, Any, NamedTuple

from msgspec import UNSET, Meta, Struct
from msgspec.structs import replace

from ledger.domain.conversations import replies
from ledger.domain.core.events import Event
from ledger.domain.core.lineage import CORRECTS, corrected_id
from ledger.domain.core.scope import USER_PREFIX, Owner
from ledger.domain.ids import minted_id
from ledger.domain.memories.memory_events import MemorySuperseded
from ledger.wire.common import Fraction, Id, Name, Position

Reference = str | int
"""A record of the other log, by its id or its position."""

ID_FIELDS = (
    *("derived_from", "summarises", "restates", "supersedes", "superseded_by", "proposal_id"),
    *("from_", "to", "belief_id", "evidence", "decision_id", "outcome_id", "resolved_by"),
)
SOURCE_FIELDS = ("derived_from", "summarises", "restates", "belief_id")
"""A record repeats the words of those that it names in these."""
FORWARD_FIELDS = ("superseded_by", "proposal_id", "decision_id")
"""Only these may name a record that begins later."""

_NEEDED_FIELDS = ("from_", "to", "decision_id", "outcome_id")
_NO_BELIEF = minted_id("bel", 0, "0")
_POSITION_FIELDS = ("first_position", "answers_position")
_SUBJECT_FIELDS = ("subject", "from_subject", "to_subject", "about_subject")

_Count = Annotated[int, Meta(ge=0, le=2**31)]
_Span = Annotated[float, Meta(gt=0)]


class _Agent(Struct):
    agent_id: Name | None = None


class _Source(Struct):
    key: Name
    title: Name | None = None


class Bounds(Struct):
    """What the inputs of the API allow in these fields. An event's own types allow more."""

    id: Id
    owner: _Agent
    subject: Name | None = None
    from_subject: Name | None = None
    to_subject: Name | None = None
    about_subject: Name | None = None
    predicate: Name | None = None
    relationship_type: Name | None = None
    project: Name | None = None
    thread: Name | None = None
    speaker: Name | None = None
    question: Name | None = None
    policy: Name | None = None
    correlation_id: Name | None = None
    document: _Source | None = None
    tags: list[Name] | None = None
    confidence: Fraction = 0
    importance: Fraction = 0
    stability: Fraction = 0
    intensity: Fraction = 0
    added: Fraction = 0
    strength: Fraction = 0
    link_gain: Fraction = 0
    gains: tuple[tuple[Position, Fraction], ...] = ()
    linked: tuple[Annotated[tuple[Position, ...], Meta(max_length=10)], ...] = ()
    decay_days: _Span | None = None
    half_life_hours: _Span | None = None
    access_count: _Count = 0
    reinforcements: _Count = 0
    place: _Count = 0
    utc_offset_minutes: Annotated[int, Meta(gt=-1440, lt=1440)] | None = None


class Place(NamedTuple):
    """Where a record of the other log is in this one."""

    id: str
    position: int


class Arrival(NamedTuple):
    """Who the records become. `user_bound`: the caller's key is bound to that user."""

    user_id: str
    from_user: str | None
    user_bound: bool


def key_of(user_id: str, body_hash: str) -> str:
    """The import key of a merged event. Bodies are salted, so no two events share a hash.

    Events and tombstones keep these, so they are a stored format.
    """
    return sha256(f"merge\0{user_id}\0{body_hash}".encode()).hexdigest()[:32]


def references(event: Event) -> Iterator[tuple[str, Reference]]:
    """Each other record that the event names, with the field that does so."""
    for name, value in _reference_fields(event).items():
        for reference in _named_in(name, value):
            yield name, reference


def needs(event: Event) -> list[Reference]:
    """The records without which the event means nothing."""
    fields = event.__struct_fields__
    needed = [getattr(event, name) for name in _NEEDED_FIELDS if name in fields]
    if isinstance(event, MemorySuperseded):
        needed.append(event.superseded_by)
    if getattr(event, "status", None) == "conflict":
        needed.append(getattr(event, "belief_id", None))
    return [reference for reference in needed if reference is not None]


def translated(
    event: Event,
    own: Place,
    position: int,
    arrival: Arrival,
    place_of: Callable[[str, Reference], Place | None],
) -> Event:
    """The event as it is appended at `position`. A reference to what is not here is dropped."""
    changes: dict[str, Any] = {"id": own.id, "owner": Owner(arrival.user_id, event.owner.agent_id)}
    for name, value in _reference_fields(event).items():
        found = {named: place_of(name, named) for named in _named_in(name, value)}
        changes[name] = _with_places(name, value, {old: new for old, new in found.items() if new})
    if changes.get("superseded_by", UNSET) is None:  # Losing a successor revives no belief.
        changes["superseded_by"] = _NO_BELIEF
    for name in _SUBJECT_FIELDS:
        if arrival.from_user and getattr(event, name, None) == USER_PREFIX + arrival.from_user:
            changes[name] = USER_PREFIX + arrival.user_id
    if getattr(event, "seen_position", None) is not None:
        changes |= {"seen_position": position - 1, "seen_position_inferred": True}
    if mark := getattr(event, "knowledge", None):  # Nobody here has checked its signature.
        changes["knowledge"] = replace(mark, signature=None)
    # What everyone could read in a ledger of one's own was not thereby given to a team.
    if event.owner.user_id is None and getattr(event, "visibility", UNSET) is not UNSET:
        changes["visibility"] = "private"
    if arrival.user_bound and hasattr(event, "user_bound"):
        changes["user_bound"] = True
    return replace(event, **changes)


def _reference_fields(event: Event) -> dict[str, Any]:
    names = (*ID_FIELDS, *_POSITION_FIELDS, "gains", "linked")
    fields = {name: value for name in names if (value := getattr(event, name, None))}
    if corrected_id(metadata := getattr(event, "metadata", None) or {}):
        fields["metadata"] = metadata
    return fields


def _named_in(name: str, value: Any) -> list[Reference]:
    if name == "metadata":
        return [value[CORRECTS]]
    if name == "gains":
        return [position for position, _gain in value]
    if name == "linked":
        return [position for group in value for position in group]
    if name == "evidence" and isinstance(value, str):
        return [*replies.unpack(value)]
    return [*value] if isinstance(value, tuple) else [value]


def _with_places(name: str, value: Any, places: Mapping[Reference, Place]) -> object:
    if name == "metadata":
        place = places.get(value[CORRECTS])
        return value if place is None else value | {CORRECTS: place.id}
    if name == "gains":
        return tuple((places[old].position, gain) for old, gain in value if old in places)
    if name == "linked":
        return tuple(tuple(places[old].position for old in own if old in places) for own in value)
    if name == "evidence" and isinstance(value, str):
        return replies.pack(place.position for place in places.values())
    if isinstance(value, tuple):
        return tuple(place.id for place in places.values())
    if value not in places:
        return None
    return places[value].position if name in _POSITION_FIELDS else places[value].id
