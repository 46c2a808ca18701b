"""Keep the positions of those who follow the log, and say how far behind each is."""

from bisect import bisect_right

from ledger.domain.audit.erasure import LogErased
from ledger.service.core import bookmarks
from ledger.service.core.events import types_in
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.db.database import Connection
from ledger.store.log import outlines
from ledger.store.log.tenants import Head
from ledger.store.models.view import View
from ledger.store.tables import erased_users, subscriptions
from ledger.store.tables.subscriptions import Stored
from ledger.wire import endpoints
from ledger.wire.common import Items
from ledger.wire.errors import ConflictError, NotFoundError, ValidationError
from ledger.wire.subscriptions import (
    WEBHOOK_PREFIX,
    Subscription,
    SubscriptionProgress,
    SubscriptionQuery,
    SubscriptionStart,
)
from ledger.wire.time import Time

MOST_SUBSCRIPTIONS = 1000
"""For each tenant. Every one is in the status, and is a series in the metrics."""


@serves(endpoints.SUBSCRIPTIONS_START)
@writes("subscriptions.start", role="auditor", whole_tenant=True, alone=True)
def start(write: Write, name: str, command: SubscriptionStart) -> Subscription:
    """Begin or resume a subscription. The reply's `position` is where to read on from."""
    view = write.view()
    connection, tenant_id = view.connection, view.head.tenant_id
    _require_own(name)
    if command.after != 0:
        bookmarks.checked(view, name)
    _require_reached(view, command.after or 0, "after")
    types_in(view, command.types)
    types = command.types and ",".join(sorted({part.strip() for part in command.types.split(",")}))
    user = command.user_id and erased_users.hash_of(view.head, command.user_id)
    position, known = command.after or 0, subscriptions.find(connection, tenant_id, name)
    if known is None:
        if len(subscriptions.of_tenant(connection, tenant_id)) >= MOST_SUBSCRIPTIONS:
            raise ConflictError(f"there are {MOST_SUBSCRIPTIONS} subscriptions; delete one first")
    elif command.after is None:
        if (known.types, known.user_hash) != (types, user):
            raise ConflictError(
                f"{name} has read the log with another `types` or `user_id`, so it would miss "
                "events; start it again with `after` 0, or use another name"
            )
        position = known.position
    now = write.now.micros
    began_at = now if known is None or command.after == 0 else known.began_at
    stored = Stored(name, position, types, user, began_at, now)
    subscriptions.put(connection, tenant_id, stored)
    return presented(connection, view.head, [stored])[0]


@serves(endpoints.SUBSCRIPTIONS_ADVANCE)
@task("auditor", whole_tenant=True)
def advance(
    ledger: Ledger, caller: Caller, name: str, command: SubscriptionProgress
) -> Reply[Subscription]:
    """Note how far a subscription has come. It gives 409 if another process has moved it."""
    # It comes often and is harmless to repeat, so it takes no receipt and does not lock the log.
    _require_own(name)
    if command.position < command.after:
        raise ValidationError("is before `after`", field="position")
    with ledger.view(caller) as view:
        bookmarks.checked(view, name)
        _require_reached(view, command.position, "position")
    change = (command.after, command.position, view.now.micros, command.error)
    with ledger.database.write() as connection:
        moved = subscriptions.advance(connection, view.head.tenant_id, name, *change)
    with ledger.view(caller) as view:
        found = _get(view, name)
    if not moved:
        raise ConflictError(f"another process has moved {name} to position {found.position}")
    return Reply(found, view.position)


@serves(endpoints.SUBSCRIPTIONS_QUERY)
@reads("auditor", whole_tenant=True)
def query(view: View, query: SubscriptionQuery) -> Items[Subscription]:
    """List the subscriptions by name. Give an erasure's position as `behind`."""
    behind = query.behind
    return Items([found for found in standing(view) if behind is None or found.position < behind])


@serves(endpoints.SUBSCRIPTIONS_DELETE)
@writes("subscriptions.delete", role="admin", whole_tenant=True, alone=True)
def delete(write: Write, name: str) -> Subscription:
    """Forget a subscription whose copy of the data is gone. Erasures no longer list it."""
    view = write.view()
    _require_own(name)
    found = _get(view, name)
    subscriptions.remove(view.connection, view.head.tenant_id, name)
    bookmarks.remove(view, name)
    return found


def standing(view: View) -> list[Subscription]:
    stored = subscriptions.of_tenant(view.connection, view.head.tenant_id)
    return presented(view.connection, view.head, stored)


def presented(connection: Connection, head: Head, stored: list[Stored]) -> list[Subscription]:
    slowest = min((found.position for found in stored), default=head.position)
    erasures = erasures_after(connection, head, slowest, head.position)
    return [
        Subscription(
            found.name,
            found.types,
            found.position,
            head.position - found.position,
            len(erasures) - bisect_right(erasures, found.position),
            Time.from_micros(found.updated_at),
            found.error,
        )
        for found in stored
    ]


def erasures_after(connection: Connection, head: Head, position: int, most: int) -> list[int]:
    if position >= head.position:
        return []
    return outlines.positions_of_types(connection, head.tenant_id, [LogErased.TYPE], position, most)


def _get(view: View, name: str) -> Subscription:
    found = subscriptions.find(view.connection, view.head.tenant_id, name)
    if found is None:
        raise NotFoundError(f"no subscription has the name {name}")
    return presented(view.connection, view.head, [found])[0]


def _require_own(name: str) -> None:
    if name.startswith(WEBHOOK_PREFIX):
        raise ValidationError(f"a name that starts with `{WEBHOOK_PREFIX}` is a webhook's")


def _require_reached(view: View, position: int, field: str) -> None:
    if position > view.position:
        raise ValidationError(f"is past the head, {view.position}", field=field)
