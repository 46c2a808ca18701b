"""Reminders, by user and due time."""

from ledger.domain import reminders
from ledger.store.projection import Projection
from ledger.store.records import RecordTable
from ledger.store.rows import Rows
from ledger.store.schema import optional, required
from ledger.store.sql import TEXT, Row
from ledger.wire.reminders import Reminder


def _values(reminder: Reminder) -> Row:
    return (reminder.about_subject, reminder.due_at.micros, int(reminder.dismissed))


REMINDERS = RecordTable(
    kind="reminder",
    name="reminders",
    state=Reminder,
    prefix="rem",
    events=[reminders.ReminderSet, reminders.ReminderDismissed],
    evolve=reminders.evolve,
    columns=[optional("about_subject", TEXT), required("due_at"), required("dismissed")],
    values=_values,
    indexes={"user": ("user_id", "until", "dismissed", "due_at")},
    subjects=["about_subject"],
)
PROJECTION = Projection("reminders", version=1, records=[REMINDERS])

_c = REMINDERS.c


def soonest(rows: Rows[Reminder], limit: int) -> list[Reminder]:
    found = rows.values(_c.state, order_by=(_c.due_at, _c.record), limit=limit)
    return [REMINDERS.decode(state) for (state,) in found]
