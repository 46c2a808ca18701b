"""Refuses a read for a prompt that names no user, where it would mix several users' text."""

from ledger.projections.browsing import directory
from ledger.projections.conversations import threads
from ledger.store.models.view import View
from ledger.wire.conversations import ThreadQuery
from ledger.wire.errors import ValidationError
from ledger.wire.knowledge import BriefingQuery
from ledger.wire.recall import RecallQuery

ForPrompt = RecallQuery | ThreadQuery | BriefingQuery


def is_unnamed(query: ForPrompt, scope_user: str | None) -> bool:
    return scope_user is None and query.user_id is None and not query.all_users


def require_one_user(view: View, query: ForPrompt) -> None:
    """What the query matches does not count, so the mistake shows at once, and not by chance."""
    if not is_unnamed(query, view.scope.user_id) or not directory.has_several_users(view):
        return
    if not isinstance(query, ThreadQuery):
        raise _refusal("tenant")
    if threads.has_several_users(view, query.thread):
        raise _refusal("thread")


def _refusal(place: str) -> ValidationError:
    return ValidationError(
        f"is missing, and the {place} has several users' records; "
        "name the user, or set `all_users` to read everyone's",
        field="user_id",
    )
