"""Register, list and delete webhooks."""

import secrets

from msgspec.structs import replace

from ledger.audit.restore_notes import RevocationNote
from ledger.domain.core.event_types import matching
from ledger.domain.webhooks import addresses, messages, notices
from ledger.service.core import bookmarks
from ledger.service.engine import restore_notes
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.view import View
from ledger.store.tables import subscriptions, webhooks
from ledger.wire import endpoints
from ledger.wire.common import Items
from ledger.wire.errors import ConflictError, NotFoundError
from ledger.wire.subscriptions import WEBHOOK_PREFIX
from ledger.wire.time import Time
from ledger.wire.webhooks import NewWebhook, Webhook, WebhookState

MOST_WEBHOOKS = 20
"""For each tenant."""


@serves(endpoints.WEBHOOKS_CREATE)
@writes(
    "webhooks.create",
    role="admin",
    whole_tenant=True,
    alone=True,
    remember=lambda webhook: replace(webhook, secret=None),
)
def create(write: Write, command: NewWebhook) -> Webhook:
    """Have a URL told of events from now on. The secret is shown once, and not on a retry."""
    view, now = write.view(), write.now.micros
    connection, tenant_id = view.connection, view.head.tenant_id
    from ledger.service.webhooks.receivers import checked_url  # It loads httpx.

    url = checked_url(command.url, addresses.allowed_hosts(write.settings.webhook_allowed_hosts))
    matching(command.types, [*view.catalog.types, *notices.SOURCES])
    if len(webhooks.of_tenant(connection, tenant_id)) >= MOST_WEBHOOKS:
        raise ConflictError(f"there are {MOST_WEBHOOKS} webhooks, the limit; delete one first")
    name = f"{WEBHOOK_PREFIX}whk_{secrets.token_hex(8)}"
    secret = secrets.token_bytes(messages.SECRET_BYTES)
    webhook = webhooks.Stored(name, str(url), secret, command.reflex_target, now, 0, due_at=0)
    types = ",".join(dict.fromkeys(pattern.strip() for pattern in command.types))
    subscription = subscriptions.Stored(name, view.position, types, None, now, now)
    subscriptions.put(connection, tenant_id, subscription)
    webhooks.add(connection, tenant_id, webhook)
    return replace(_presented(view, webhook, subscription), secret=messages.shown_secret(secret))


@serves(endpoints.WEBHOOKS_QUERY)
@reads("admin", whole_tenant=True)
def query(view: View) -> Items[Webhook]:
    """List the webhooks, newest first, with how far each has come."""
    found = webhooks.of_tenant(view.connection, view.head.tenant_id)
    return Items([_presented(view, *subscribed) for subscribed in found])


@serves(endpoints.WEBHOOKS_DELETE)
@writes("webhooks.delete", role="admin", whole_tenant=True, alone=True)
def delete(write: Write, webhook_id: str) -> Webhook:
    """Delete a webhook, and drop what it has not yet been sent. A restore does not undo this."""
    view, name = write.view(), WEBHOOK_PREFIX + webhook_id
    found = webhooks.find(view.connection, view.head.tenant_id, name)
    if found is None:
        raise NotFoundError(f"no webhook has the id {webhook_id}")
    webhooks.remove(view.connection, view.head.tenant_id, name)
    bookmarks.remove(view, name)
    note = RevocationNote(revoked_at=write.now, webhook=name)
    restore_notes.keep(view.connection, write.settings, view.head, note, write.now.micros)
    return _presented(view, *found)


def _presented(view: View, webhook: webhooks.Stored, subscription: subscriptions.Stored) -> Webhook:
    state: WebhookState = "live"
    retry_at = None
    if webhook.due_at is None:
        state = "gone"
    elif webhook.failures:
        state, retry_at = "retrying", Time.from_micros(webhook.due_at)
    return Webhook(
        id=webhook.id,
        url=webhook.url,
        types=(subscription.types or "*").split(","),
        reflex_target=webhook.reflex_target,
        created_at=Time.from_micros(webhook.created_at),
        state=state,
        position=subscription.position,
        lag=view.position - subscription.position,
        failures=webhook.failures,
        error=subscription.error,
        retry_at=retry_at,
    )
