"""Legal holds: their events, and what goes with a held record."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from ledger.domain.audit.erasure import ranges_of
from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.ids import Mint
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.decisions import Decision, Outcome
from ledger.wire.errors import ValidationError
from ledger.wire.holds import Hold, NewHold


class HoldPlaced(Event, kw_only=True):
    """The event that places a legal hold.

    A hold on a user is that user's record, so that it can be erased with them once released.
    """

    TYPE = "hold.placed"
    STARTS_RECORD = True

    reference: str
    subject: str | None = None
    ids: tuple[str, ...] = ()


class HoldReleased(Event, kw_only=True):
    TYPE = "hold.released"


class ErasureDeferred(Event, kw_only=True):
    """The event that notes on a hold the records that an erasure spared for it.

    It names their positions, as ranges with both ends. `head` is where the log stood.
    """

    TYPE = "hold.erasure_deferred"

    positions: list[tuple[int, int]]
    head: int
    reference: str | None = None


def place(command: NewHold, mint: Mint) -> HoldPlaced:
    if [command.user_id, command.subject, command.ids or None].count(None) != 2:
        raise ValidationError("give exactly one of `user_id`, `subject` and `ids`")
    return HoldPlaced(
        id=mint(),
        owner=Owner(command.user_id),
        reference=command.reference,
        subject=command.subject,
        ids=tuple(dict.fromkeys(command.ids or ())),
    )


def release(hold: Hold) -> list[Event]:
    """Releasing twice is harmless, because clients retry."""
    return [] if hold.released_at else [HoldReleased(id=hold.id, owner=owner_of(hold))]


def defer(hold: Hold, positions: Collection[int], head: int, reference: str | None) -> list[Event]:
    if not positions:
        return []
    owner, ranges = owner_of(hold), ranges_of(positions)
    return [
        ErasureDeferred(id=hold.id, owner=owner, positions=ranges, head=head, reference=reference)
    ]


def deferred_positions(events: Iterable[ErasureDeferred]) -> set[int]:
    ranges = (span for event in events for span in event.positions)
    return {position for first, last in ranges for position in range(first, last + 1)}


def held_with(record: Record) -> tuple[str, ...]:
    """The ids of the records without which a held one would not be whole."""
    match record:
        case Decision():
            return record.evidence
        case Outcome(matched=True):
            return (record.decision_id,)
        case Belief(proposal_id=str() as has_the_quote):
            return (has_the_quote,)
    return ()


def evolve(hold: Hold | None, entry: Entry) -> Hold:
    event = entry.event
    if isinstance(event, HoldPlaced):
        return Hold(
            **entry.record_fields(), reference=event.reference, subject=event.subject, ids=event.ids
        )
    assert hold is not None
    if isinstance(event, ErasureDeferred):
        waiting = hold.awaiting_erasure + len(deferred_positions([event]))
        return replace(hold, awaiting_erasure=waiting)
    assert isinstance(event, HoldReleased)
    return replace(hold, released_at=entry.recorded_at, awaiting_erasure=0)
