"""Set, dismiss and read reminders."""

from ledger.domain.core.likeness import likeness
from ledger.domain.people import reminders as rules
from ledger.domain.people.signals import require_user
from ledger.domain.slot_keys import value_key
from ledger.projections.people.reminders import REMINDERS
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.presenting import present, present_page
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Items, Page, Past, Scoped
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.reminders import Dismissal, NewReminder, Reminder, ReminderQuery

_SORTED_PAGES = 5


@serves(endpoints.REMINDERS_CREATE)
@writes("reminders.create")
def create(write: Write, command: NewReminder) -> Reminder:
    """Set a reminder. It shows in identify and in context until it is dismissed."""
    event = rules.remind(command, write.scope.owner_for(command), write.now, write.mint(REMINDERS))
    write.emit([event])
    return present(write, REMINDERS, write.written(REMINDERS, event.id))


@serves(endpoints.REMINDERS_DISMISS)
@writes("reminders.dismiss")
def dismiss(write: Write, reminder_id: str, _command: Scoped) -> Reminder:
    """Dismiss a reminder by its id."""
    return _dismiss(write, write.get_to_change(REMINDERS, reminder_id))


@serves(endpoints.REMINDERS_DISMISS_BY_CONTENT)
@writes("reminders.dismiss_by_content")
def dismiss_by_content(write: Write, command: Dismissal) -> Items[Reminder]:
    """Dismiss a user's reminders that have this content. Repeating it changes nothing."""
    user_id = require_user(command.user_id or write.scope.user_id)
    if (command.content is None) == (command.reminder_content is None):
        raise ValidationError("give exactly one of this and `reminder_content`", field="content")
    content = command.content or command.reminder_content
    view, wanted = write.view(), likeness(content)

    def matching(dismissed: int) -> list[Reminder]:
        rows = view.rows(REMINDERS).where(user_id=user_id, dismissed=dismissed)
        found = rows.where(content_key=value_key(content)).all()
        return [one for one in found if likeness(one.content) == wanted]

    found = matching(0) or matching(1)[:1]
    if not found:
        raise NotFoundError("no reminder of this user has that content")
    return Items([_dismiss(write, one) for one in found])


@serves(endpoints.REMINDERS_QUERY)
@reads()
def query(view: View, query: ReminderQuery) -> Page[Reminder]:
    """List the open reminders or, with `dismissed`, the others."""
    rows = view.rows(REMINDERS).where(user_id=query.user_id, dismissed=int(query.dismissed))
    if query.due is not None:
        later = view.now.micros + 1
        rows.between("due_at", *((None, later) if query.due else (later, None)))
    of_a_user = (query.user_id or view.scope.user_id) is not None
    by_time, by_age = ("user", "newest") if of_a_user else ("due", "record")
    # A few are found by their time and sorted. Of many, a page is likely among the newest.
    if rows.through(by_time).exceeds(_SORTED_PAGES * query.limit):
        rows.through(by_age)
    page = rows.page(query.cursor, query.limit)
    return present_page(view, REMINDERS, page)


@serves(endpoints.REMINDERS_GET)
@reads()
def get(view: View, reminder_id: str, _query: Past) -> Reminder:
    """Read a reminder, dismissed or not."""
    return present(view, REMINDERS, view.get(REMINDERS, reminder_id))


def _dismiss(write: Write, reminder: Reminder) -> Reminder:
    write.emit(rules.dismiss(reminder))
    return present(write, REMINDERS, write.written(REMINDERS, reminder.id))
