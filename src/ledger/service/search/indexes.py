"""Brings a caller's search index up to the snapshot that it is to be read with."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ledger.recall import following
from ledger.recall.following import Shelf
from ledger.recall.index import Index
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, as_asked
from ledger.service.process.index_cache import IndexKey
from ledger.service.search import saved_indexes
from ledger.service.search.meanings import load_vectors
from ledger.store.models.records import COMMON
from ledger.store.models.view import View
from ledger.wire.common import Past


def asks_past(query: Past) -> bool:
    return query.as_of is not None or query.as_of_position is not None


def key_of(caller: Caller, query: Past, knowledge: bool = False) -> IndexKey:
    shelf = Shelf(caller.scope.user_id or query.user_id, knowledge)
    return IndexKey(caller.credential.tenant_id, shelf, asks_past(query))


@contextmanager
def current(
    ledger: Ledger, caller: Caller, query: Past | None, *, knowledge: bool = False
) -> Iterator[tuple[View, Index]]:
    """A snapshot, and sole use of an index that stands at it. The scope's user comes first."""
    query = query or Past()
    key = key_of(caller, query, knowledge)
    # Locked before the snapshot is taken, so that the index is never ahead of it.
    with ledger.indexes.locked(key) as cached:
        index, cached.index = cached.index, None  # One that fails half way is not kept.
        with ExitStack() as snapshot:
            view = as_asked(snapshot.enter_context(ledger.view(caller)), query)
            if index is None or not following.follow(index, view, key.shelf):
                index = None if knowledge else _saved(view, key.shelf)
            if index is None and key.shelf.user_id is not None and not (knowledge or key.past):
                snapshot.close()
                view, index = _forked(ledger, caller, key, snapshot)
            cached.index = index = index or following.caught_up(None, view, key.shelf)
            yield view, index
        if not (knowledge or key.past) and saved_indexes.is_due(index):
            saved_indexes.save(ledger, key.tenant_id, index)


def _saved(view: View, shelf: Shelf) -> Index | None:
    index = saved_indexes.load(view, shelf.user_id)
    return index if index is not None and following.follow(index, view, shelf) else None


def _forked(
    ledger: Ledger, caller: Caller, key: IndexKey, snapshot: ExitStack
) -> tuple[View, Index]:
    """A user's index starts as the public one, which is built once for all of them."""
    public, user_id = Shelf(COMMON), key.shelf.user_id
    assert user_id is not None
    with ledger.indexes.locked(IndexKey(key.tenant_id, public)) as cached:
        view = snapshot.enter_context(ledger.view(caller))
        known, cached.index = cached.index, None
        cached.index = following.caught_up(known or _saved(view, public), view, public)
        load_vectors(ledger, view, cached.index)
        index = cached.index.fork(user_id)
    following.add_own(index, view, user_id)
    return view, index
