"""Directed, typed edges between subjects."""

from typing import Literal

from msgspec import UNSET, UnsetType

from ledger.wire.beliefs import Confidence
from ledger.wire.common import Json, Name, Owned, PagedPast, Record, Scoped, Text
from ledger.wire.time import Time


class NewRelationship(Owned, kw_only=True):
    """A relationship, to be stored.

    It reads as "from, type, to". A left-out `valid_from` is now; null is an unknown start.

    `inverse_type` is the type's name from the other end. A standard type knows its own.
    """

    from_subject: Name
    to_subject: Name
    relationship_type: Name
    inverse_type: Name | None = None
    confidence: Confidence | None = None
    valid_from: Time | UnsetType | None = UNSET
    valid_to: Time | None = None
    metadata: dict[str, Json] | None = None


class RelationshipEnd(Scoped, kw_only=True):
    """A request to end a relationship.

    A left-out `valid_to` is now. A date alone includes its day.
    """

    valid_to: Time | None = None
    reason: Text | None = None


class RelationshipRetraction(Scoped, kw_only=True):
    reason: Text | None = None


class RelationshipQuery(PagedPast, kw_only=True):
    """Conditions on the relationships to list. `subject` matches either end."""

    subject: Name | None = None
    from_subject: Name | None = None
    to_subject: Name | None = None
    relationship_type: Name | None = None
    valid_at: Time | None = None


class Relationship(Record, frozen=True, kw_only=True):
    """How one subject is related to another.

    It holds from `valid_from` up to `valid_to`, unless it is retracted.
    """

    from_subject: str
    to_subject: str
    relationship_type: str
    inverse_type: str | None
    confidence: float
    valid_from: Time | None
    valid_to: Time | None
    metadata: dict[str, Json]
    status: Literal["active", "retracted"] = "active"
    reinforcements: int = 0
