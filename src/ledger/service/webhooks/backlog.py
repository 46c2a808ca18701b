"""What a webhook has yet to be sent, and the note of how far it has come."""

import random
from collections import defaultdict
from typing import NamedTuple

from ledger.domain.audit.erasure import LogErased
from ledger.domain.core.event_types import matching
from ledger.domain.webhooks import messages
from ledger.domain.webhooks.messages import Message
from ledger.domain.webhooks.notices import SOURCES
from ledger.service.core import bookmarks, events
from ledger.service.engine.ledger import Ledger
from ledger.service.webhooks import notices
from ledger.store.tables import subscriptions, webhooks
from ledger.store.tables.webhooks import Due
from ledger.wire.log import EventQuery
from ledger.wire.time import SECOND

_PAGE_EVENTS = 100


class Page(NamedTuple):
    """The messages for the events past `after` and up to `read_to`, by position and in order."""

    webhook: webhooks.Stored
    after: int
    read_to: int
    head: int
    messages: dict[int, list[Message]]


class Failure(NamedTuple):
    """Why a message did not arrive. `error` is shown in the status, so it quotes nothing."""

    error: str
    asked_seconds: float | None = None
    is_final: bool = False


def due(ledger: Ledger) -> list[Due]:
    with ledger.database.read() as connection:
        return webhooks.due(connection, ledger.clock())


def next_page(ledger: Ledger, which: Due) -> Page | None:
    """None if the webhook has been deleted, or must end because the log has lost events."""
    try:
        return _read_page(ledger, which)
    except bookmarks.LostEventsError as error:
        _end(ledger, which, str(error))
        return None


def _end(ledger: Ledger, which: Due, error: str) -> None:
    tenant_id, name = ledger.local(which.tenant).credential.tenant_id, which.subscription
    with ledger.database.write() as connection:
        if (found := subscriptions.find(connection, tenant_id, name)) is not None:
            stays = (found.position, found.position)
            subscriptions.advance(connection, tenant_id, name, *stays, ledger.clock(), error)
            webhooks.schedule(connection, tenant_id, name, failures=0, due_at=None)


def _read_page(ledger: Ledger, which: Due) -> Page | None:
    caller = ledger.local(which.tenant)
    with ledger.view(caller) as view:
        found = webhooks.find(view.connection, view.head.tenant_id, which.subscription)
        if found is None:
            return None
        webhook, subscription = found
        patterns = [*(subscription.types or "*").split(","), LogErased.TYPE]
        wanted = matching(patterns, [*view.catalog.types, *SOURCES])
        types = ",".join(SOURCES.get(kind, kind) for kind in wanted)
        bookmark = bookmarks.checked(view, which.subscription)
        page = events.read(view, EventQuery(subscription.position, _PAGE_EVENTS, types))
        # Its position is restored with the log, so losing events that it passed over does no harm.
        if page.items and page.items[-1].position > bookmark:
            bookmarks.move(view, which.subscription, page.items[-1].position)
    noticed = defaultdict(list)
    for notice in filter(SOURCES.__contains__, wanted):
        target = webhook.reflex_target
        for position in notices.positions_of(ledger, caller, notice, page.items, target):
            noticed[position].append(notice)
    by_position = {}
    for event in page.items:
        kinds = ([event.type] if event.type in wanted else []) + noticed[event.position]
        if told := [m for kind in kinds for m in messages.messages_of(webhook.id, kind, event)]:
            by_position[event.position] = told
    return Page(webhook, subscription.position, page.read_to, view.position, by_position)


def note(ledger: Ledger, which: Due, page: Page, position: int, failure: Failure | None) -> bool:
    """Everything up to `position` has arrived. False if the webhook has been deleted."""
    tenant_id, now = ledger.local(which.tenant).credential.tenant_id, ledger.clock()
    failures, error = 0, None
    due_at: int | None = 0
    if failure is not None:
        has_moved_on = position >= min(page.messages)
        failures, error = 1 + (0 if has_moved_on else page.webhook.failures), failure.error
        pause = messages.pause_seconds(failures, failure.asked_seconds, random.random())
        due_at = None if failure.is_final else now + round(pause * SECOND)
    # If a crash undoes this, messages are only sent again.
    with ledger.database.write(durable=False) as connection:
        name = which.subscription
        if not subscriptions.advance(connection, tenant_id, name, page.after, position, now, error):
            return False
        if failures or page.webhook.failures:
            webhooks.schedule(connection, tenant_id, name, failures, due_at)
    return True
