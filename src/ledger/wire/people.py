"""A user in one call, and the people around them."""

from msgspec import Struct

from ledger.wire.beliefs import Belief, Confidence
from ledger.wire.common import Fraction, Json, Limit, Name, Owned, Text
from ledger.wire.intake import IntakeItem
from ledger.wire.relationships import Relationship
from ledger.wire.reminders import Reminder
from ledger.wire.signals import SignalSnapshot, SignalType


class Identification(Owned, kw_only=True):
    """A request to find who is meant by a name.

    `user_id` is required unless the scope names the user. `limit` holds for each list.
    """

    display_name: Text | None = None
    limit: Limit = 1000


class NewPerson(Owned, kw_only=True):
    """A person whom a user knows, to be registered.

    It reads as "the user, `relationship`, the person".

    `subject` tells apart two people of one name; by default it is made from the name, and another
    `role` than the known one is then held as a conflict.
    """

    name: Name
    relationship: Name
    inverse_relationship: Name | None = None
    role: Text | None = None
    confidence: Confidence | None = None
    subject: Name | None = None


class Rapport(Owned, kw_only=True):
    """A signal, where `about_person` is a person's name or subject."""

    type: SignalType
    value: Text
    intensity: Fraction = 0.7
    about_person: Name | None = None


class Person(Struct, frozen=True):
    """A person whom a user knows.

    `name` and `role` are the values of its `beliefs`. `relationships` are with the user.

    `conflict` is the registration that was held, because it may be of a namesake.
    """

    subject: str
    name: Json
    role: Json
    beliefs: list[Belief]
    relationships: list[Relationship]
    conflict: IntakeItem | None = None


class Identity(Struct, frozen=True, kw_only=True):
    """One snapshot, at `position`. `omitted` counts what the lists leave out for their limit."""

    user_id: str
    display_name: Json
    is_new: bool
    memories: list[Belief]
    reminders: list[Reminder]
    conflicts: list[IntakeItem]
    signals: SignalSnapshot
    people: list[Person]
    omitted: int
    position: int
