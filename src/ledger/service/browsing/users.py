"""Find users, and read what the ledger has of one."""

from itertools import islice

from msgspec import Struct

from ledger.domain.core.scope import USER_PREFIX
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.browsing import browsing, directory
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.use_cases import reads
from ledger.store.models.presenting import present_page
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Name, Page, PagedPast, Past
from ledger.wire.memories import Memory


class UserSearch(PagedPast, kw_only=True):
    containing: Name | None = None


class User(Struct, frozen=True):
    id: str
    subject: str
    name: str | None


@reads()
def query(view: View, query: UserSearch) -> Page[User]:
    """List, by id, the users who have a belief, a memory, a signal or a decision."""
    start, text = query.cursor or "", query.containing
    found = directory.users_called(view, text, start) if text else directory.users(view, start)
    ids = list(islice(found, query.limit + 1))
    following = ids[-1] if len(ids) > query.limit else None
    return Page([_named(view, one) for one in ids[: query.limit]], following)


@reads()
def get(view: View, user_id: str, _query: Past) -> User:
    """Read a user's name, if one is believed."""
    return _named(view, user_id)


@reads()
def about_others(view: View, user_id: str, query: PagedPast) -> Page[Belief]:
    """List a user's beliefs that hold of other subjects, newest first."""
    page = browsing.about_others(view, user_id, USER_PREFIX + user_id, query.cursor, query.limit)
    return present_page(view, BELIEFS, page)


@reads()
def memories(view: View, user_id: str, query: PagedPast) -> Page[Memory]:
    """List a user's active memories that are in no thread, newest first."""
    page = browsing.outside_threads(view, user_id, query.cursor, query.limit)
    return present_page(view, MEMORIES, page)


def _named(view: View, user_id: str) -> User:
    return User(user_id, USER_PREFIX + user_id, directory.name_of(view, USER_PREFIX + user_id))
