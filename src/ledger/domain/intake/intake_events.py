"""What can happen to an intake item, and the state that follows."""

from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.wire.common import Json
from ledger.wire.intake import (
    Act,
    HeldAttributes,
    IntakeAction,
    IntakeItem,
    IntakeReason,
    IntakeStatus,
)
from ledger.wire.time import Time


class IntakeDecided(Event, kw_only=True):
    TYPE = "intake.decided"
    STARTS_RECORD = True

    correlation_id: str
    context: Json = None
    subject: str
    predicate: str
    value: Json = None
    confidence: float
    status: IntakeStatus
    reason: IntakeReason
    detail: str | None = None
    belief_id: str | None = None
    existing_value: Json = None
    derived_from: tuple[str, ...] = ()
    attributes: HeldAttributes | None = None
    extractor: str | None = None
    act: Act | None = None
    quote: str | None = None
    replaces: Json = None
    said_at: Time | None = None


class IntakeAcknowledged(Event, kw_only=True):
    TYPE = "intake.acknowledged"


class IntakeResolved(Event, kw_only=True):
    TYPE = "intake.resolved"

    action: IntakeAction
    belief_id: str | None = None
    reason: str | None = None


EVENTS = (IntakeDecided, IntakeAcknowledged, IntakeResolved)

_DECIDED = [name for name in IntakeDecided.__struct_fields__ if name not in Event.__struct_fields__]


def evolve(item: IntakeItem | None, entry: Entry) -> IntakeItem:
    event = entry.event
    if isinstance(event, IntakeDecided):
        decided = {name: getattr(event, name) for name in _DECIDED}
        return IntakeItem(**entry.record_fields(), **decided, pending=event.status == "conflict")
    assert item is not None
    if isinstance(event, IntakeAcknowledged):
        return replace(item, pending=False, acknowledged_at=entry.recorded_at)
    assert isinstance(event, IntakeResolved)
    return replace(
        item,
        pending=False,
        resolution=event.action,
        resolution_reason=event.reason,
        resolved_at=entry.recorded_at,
        resulting_belief_id=event.belief_id,
    )
