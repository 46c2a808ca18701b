"""Things to bring up with a user."""

from ledger.wire.common import Name, Owned, PagedPast, Record, Scoped, Text
from ledger.wire.time import Time


class NewReminder(Owned, kw_only=True):
    """A reminder, to be stored.

    `user_id` is required unless the scope names the user. A left-out `due_at` is now.
    """

    content: Text
    due_at: Time | None = None
    about_subject: Name | None = None


class Dismissal(Scoped, kw_only=True):
    """A request to dismiss reminders by their text.

    Give `content`, or the same as `reminder_content`. Case and spacing do not matter.
    """

    content: Text | None = None
    reminder_content: Text | None = None


class ReminderQuery(PagedPast, kw_only=True):
    dismissed: bool = False
    due: bool | None = None


class Reminder(Record, frozen=True, kw_only=True):
    """Something to bring up with a user at a given time.

    `due` says whether `due_at` had come when it was read.
    """

    content: str
    due_at: Time
    about_subject: str | None
    due: bool = False
    dismissed: bool = False
    dismissed_at: Time | None = None
