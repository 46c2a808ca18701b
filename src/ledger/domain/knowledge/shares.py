"""What can happen to a share, and the state that follows."""

from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.wire.shares import Share


class ShareGranted(Event, kw_only=True):
    TYPE = "share.granted"
    STARTS_RECORD = True

    ko_id: str
    recipient: str


class ShareRevoked(Event, kw_only=True):
    TYPE = "share.revoked"


def evolve(share: Share | None, entry: Entry) -> Share:
    event = entry.event
    if isinstance(event, ShareGranted):
        return Share(
            **entry.record_fields(),
            ko_id=event.ko_id,
            recipient=event.recipient,
        )
    assert share is not None
    return replace(share, revoked_at=entry.recorded_at)
