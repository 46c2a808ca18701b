"""Relationships: their events and their rules."""

from collections.abc import Sequence

from msgspec import UNSET, field
from msgspec.structs import asdict, replace

from ledger.domain.beliefs.vocabulary import inverse_of
from ledger.domain.core.confidence import score_of
from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.core.validity import end_meant, end_of, require_interval, start_of
from ledger.domain.ids import Mint
from ledger.wire.common import Json
from ledger.wire.errors import ConflictError
from ledger.wire.relationships import NewRelationship, Relationship
from ledger.wire.time import Time


class RelationshipAsserted(Event, kw_only=True):
    TYPE = "relationship.asserted"
    STARTS_RECORD = True

    from_subject: str
    to_subject: str
    relationship_type: str
    inverse_type: str | None = None
    confidence: float
    valid_from: Time | None
    valid_to: Time | None = None
    metadata: dict[str, Json] = field(default_factory=dict)


class RelationshipReinforced(Event, kw_only=True):
    """The event that states a relationship again.

    Each attribute that is present takes its new value.
    """

    TYPE = "relationship.reinforced"

    confidence: float
    inverse_type: str | None = None
    metadata: dict[str, Json] | None = None


class RelationshipEnded(Event, kw_only=True):
    TYPE = "relationship.ended"

    valid_to: Time
    reason: str | None = None


class RelationshipRetractedV1(Event, kw_only=True):
    TYPE = "relationship.retracted"

    reason: str | None = None

    def upcast(self) -> Event:
        return RelationshipRetracted(**asdict(self))


class RelationshipRetracted(RelationshipRetractedV1, kw_only=True):
    """`forgotten`: a forget took it, so what repeats it and arrives late goes too."""

    VERSION = 2

    forgotten: bool = False

    def upcast(self) -> Event:
        return self


EVENTS = (
    RelationshipAsserted,
    RelationshipReinforced,
    RelationshipEnded,
    RelationshipRetractedV1,
    RelationshipRetracted,
)


def relate(
    command: NewRelationship, owner: Owner, same_ends: Sequence[Relationship], now: Time, mint: Mint
) -> Event:
    """An equal relationship whose interval covers the new one is reinforced, as a belief is."""
    valid_from = now if command.valid_from is UNSET else command.valid_from
    valid_to = end_meant(command.valid_to)
    require_interval(valid_from, valid_to)
    for known in _standing(same_ends, owner, command.relationship_type):
        starts_in_time = start_of(known.valid_from) <= start_of(valid_from)
        if starts_in_time and end_of(known.valid_to) >= end_of(valid_to):
            given = 0 if command.confidence is None else score_of(command.confidence)
            return RelationshipReinforced(
                id=known.id,
                owner=owner,
                confidence=max(known.confidence, given),
                inverse_type=command.inverse_type,
                metadata=command.metadata,
            )
    return RelationshipAsserted(
        id=mint(),
        owner=owner,
        from_subject=command.from_subject,
        to_subject=command.to_subject,
        relationship_type=command.relationship_type,
        inverse_type=command.inverse_type or inverse_of(command.relationship_type),
        confidence=score_of(command.confidence),
        valid_from=valid_from,
        valid_to=valid_to,
        metadata=command.metadata or {},
    )


def mirrors(edge: Relationship, opposite: Sequence[Relationship]) -> list[Relationship]:
    """Those that state the same fact from the other end, and so end or fall with it."""
    return [
        other
        for other in _standing(opposite, owner_of(edge), edge.inverse_type)
        if other.id != edge.id
        and start_of(other.valid_from) < end_of(edge.valid_to)
        and start_of(edge.valid_from) < end_of(other.valid_to)
    ]


def end(
    edge: Relationship, mirrored: Sequence[Relationship], valid_to: Time, reason: str | None
) -> list[Event]:
    """The world changed. An end only ever moves earlier, so ending twice is harmless."""
    if edge.status == "retracted":
        raise ConflictError(f"{edge.id} is retracted")
    require_interval(edge.valid_from, valid_to)
    if valid_to.micros >= end_of(edge.valid_to):
        return []
    return [
        RelationshipEnded(id=one.id, owner=owner_of(one), valid_to=valid_to, reason=reason)
        if start_of(one.valid_from) < valid_to.micros
        else RelationshipRetracted(id=one.id, owner=owner_of(one), reason=reason)
        for one in (edge, *mirrored)
        if valid_to.micros < end_of(one.valid_to)
    ]


def retract(
    edge: Relationship, mirrored: Sequence[Relationship], reason: str | None
) -> list[Event]:
    """It was never true. Retracting twice is harmless, because clients retry."""
    if edge.status == "retracted":
        return []
    return [
        RelationshipRetracted(id=one.id, owner=owner_of(one), reason=reason)
        for one in (edge, *mirrored)
    ]


def evolve(edge: Relationship | None, entry: Entry) -> Relationship:
    event = entry.event
    if isinstance(event, RelationshipAsserted):
        return Relationship(
            **entry.record_fields(),
            from_subject=event.from_subject,
            to_subject=event.to_subject,
            relationship_type=event.relationship_type,
            inverse_type=event.inverse_type,
            confidence=event.confidence,
            valid_from=event.valid_from,
            valid_to=event.valid_to,
            metadata=event.metadata,
        )
    assert edge is not None
    match event:
        case RelationshipReinforced():
            return replace(
                edge,
                reinforcements=edge.reinforcements + 1,
                confidence=event.confidence,
                inverse_type=event.inverse_type or edge.inverse_type,
                metadata=edge.metadata if event.metadata is None else event.metadata,
            )
        case RelationshipEnded():
            return replace(edge, valid_to=event.valid_to)
    assert isinstance(event, RelationshipRetracted)
    return replace(edge, status="retracted")


def _standing(edges: Sequence[Relationship], owner: Owner, kind: str | None) -> list[Relationship]:
    return [
        edge
        for edge in edges
        if edge.status == "active" and edge.relationship_type == kind and owner_of(edge) == owner
    ]
