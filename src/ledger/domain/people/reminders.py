"""Reminders: their events and their rules."""

from msgspec.structs import replace

from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.ids import Mint
from ledger.domain.people.signals import require_user
from ledger.wire.reminders import NewReminder, Reminder
from ledger.wire.time import Time


class ReminderSet(Event, kw_only=True):
    TYPE = "reminder.set"
    STARTS_RECORD = True

    content: str
    due_at: Time
    about_subject: str | None = None


class ReminderDismissed(Event, kw_only=True):
    TYPE = "reminder.dismissed"


def remind(command: NewReminder, owner: Owner, now: Time, mint: Mint) -> ReminderSet:
    require_user(owner.user_id)
    return ReminderSet(
        id=mint(),
        owner=owner,
        content=command.content,
        due_at=command.due_at or now,
        about_subject=command.about_subject,
    )


def dismiss(reminder: Reminder) -> list[Event]:
    """Dismissing twice is harmless, because clients retry."""
    return (
        [] if reminder.dismissed else [ReminderDismissed(id=reminder.id, owner=owner_of(reminder))]
    )


def seen_at(reminder: Reminder, now: Time) -> Reminder:
    return replace(reminder, due=reminder.due_at <= now)


def evolve(reminder: Reminder | None, entry: Entry) -> Reminder:
    event = entry.event
    if isinstance(event, ReminderSet):
        return Reminder(
            **entry.record_fields(),
            content=event.content,
            due_at=event.due_at,
            about_subject=event.about_subject,
        )
    assert reminder is not None and isinstance(event, ReminderDismissed)
    return replace(reminder, dismissed=True, dismissed_at=entry.recorded_at)
