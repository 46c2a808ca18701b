"""Refuse an erasure, a hold or a disclosure that would miss its target by a spelling."""

from ledger.domain.core import names as rules
from ledger.domain.core.scope import USER_PREFIX
from ledger.projections.audit.holds import HOLDS
from ledger.projections.memories.memories import MEMORIES
from ledger.store.models import names
from ledger.store.models.names import NameColumn
from ledger.store.models.view import View


def check_user(view: View, user_id: str) -> bool:
    """Whether the user has a record or a key. Refuses an id that has only a near match."""
    owners, subjects = _owners(view), _subjects(view)
    if names.is_stored(view, owners, user_id):
        return True
    with_keys = names.on_keys(view, "user_id")
    if user_id in with_keys or names.is_stored(view, subjects, USER_PREFIX + user_id):
        return True
    sought = rules.bare(user_id)
    about = [
        subject.removeprefix(USER_PREFIX)
        for subject in names.like(view, subjects, sought)
        if subject.startswith(USER_PREFIX)
    ]
    stored = [*with_keys, *about, *names.like(view, owners, sought)]
    rules.refuse_near_matches(user_id, stored, "user_id")
    return False


def check_subject(view: View, subject: str) -> None:
    """Refuses a subject that has only a near match."""
    subjects = _subjects(view)
    if not names.is_stored(view, subjects, subject):
        stored = names.like(view, subjects, rules.bare(subject))
        rules.refuse_near_matches(subject, stored, "subject")


def check_thread(view: View, user_id: str, thread: str) -> None:
    """For a thread in which the user has nothing. Refuses it if they have a near match."""
    similar = set(names.like(view, [(MEMORIES, "thread")], rules.bare(thread))) - {thread}
    near = (name for name in similar if rules.bare(name) == rules.bare(thread))
    own = [name for name in near if view.rows(MEMORIES).where(thread=name, user_id=user_id).all()]
    rules.refuse_near_matches(thread, own, "thread")


def _owners(view: View) -> list[NameColumn]:
    """A hold is no sign that its name was spelt right."""
    return [(table, "user_id") for table in view.catalog.tables if table is not HOLDS]


def _subjects(view: View) -> list[NameColumn]:
    tables = (table for table in view.catalog.tables if table is not HOLDS)
    return [(table, column) for table in tables for column in table.subjects]
