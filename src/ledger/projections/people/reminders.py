"""Reminders, by user and due time."""

from ledger.domain.people import reminders
from ledger.domain.slot_keys import value_key
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.store.models.rows import Rows
from ledger.wire.reminders import Reminder

REMINDERS = RecordTable(
    kind="reminder",
    name="reminders",
    state=Reminder,
    prefix="rem",
    events=[reminders.ReminderSet, reminders.ReminderDismissed],
    evolve=reminders.evolve,
    columns=[
        Column("about_subject", TEXT, optional=True),
        Column("due_at", value=lambda reminder: reminder.due_at.micros),
        Column("dismissed", value=lambda reminder: int(reminder.dismissed)),
        Column("content_key", optional=True, value=lambda reminder: value_key(reminder.content)),
    ],
    indexes={
        "user": ("user_id", "until", "dismissed", "due_at", "record"),
        "newest": ("user_id", "until", "dismissed", "record"),
        "about": ("about_subject",),
        "content": ("content_key", "user_id", "until", "dismissed"),
        "due": ("until", "dismissed", "due_at"),
    },
    subjects=["about_subject"],
    presenter=lambda reader, found: [reminders.seen_at(one, reader.now) for one in found],
)
PROJECTION = Projection("reminders", version=1, records=[REMINDERS])

_c = REMINDERS.c


def soonest(rows: Rows[Reminder], limit: int) -> list[Reminder]:
    found = rows.values(_c.state, order_by=(_c.due_at, _c.record), limit=limit)
    return [REMINDERS.decode(state) for (state,) in found]
