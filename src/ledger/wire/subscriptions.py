"""Subscriptions: named readers of the log, and how far each has come."""

from msgspec import Struct

from ledger.wire.common import Input, Name, Position, Text
from ledger.wire.time import Time

WEBHOOK_PREFIX = "webhook:"
"""Starts the name of a subscription that the server runs itself."""


class SubscriptionStart(Input):
    """A subscription, to be begun or resumed.

    Without `after`, it goes on from where it stood, and must have the filter that it had.
    """

    types: Text | None = None
    user_id: Name | None = None
    after: Position | None = None


class SubscriptionProgress(Input):
    """Every event past `after`, and up to `position`, has been handled.

    `error` says why the next one could not be. It is shown in the status, so it must not be
    personal.
    """

    after: Position
    position: Position
    error: Name | None = None


class SubscriptionQuery(Input):
    """`behind` keeps those that have not yet reached this position."""

    behind: Position | None = None


class Subscription(Struct, frozen=True):
    """A reader of the log that has handled every event up to `position`.

    `lag` counts the events after that, of every type, and `pending_erasures` the erasures.
    """

    name: str
    types: str | None
    position: int
    lag: int
    pending_erasures: int
    updated_at: Time
    error: str | None = None
