"""Webhooks."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ledger.wire.calibration import Target
from ledger.wire.common import Input, Name
from ledger.wire.time import Time

WebhookState = Literal["live", "retrying", "gone"]


class NewWebhook(Input, kw_only=True):
    """A webhook, to be registered.

    `types` has event types, patterns such as `belief.*`, and notices. `reflex_target` is the
    `target` of the reflex policy that the notice `reflex.suspended` watches.
    """

    url: Annotated[str, Meta(min_length=1, max_length=2000)]
    types: Annotated[list[Name], Meta(min_length=1, max_length=100)]
    reflex_target: Target = 0.95


class Webhook(Struct, frozen=True, kw_only=True):
    """A URL that is told of events. Only the reply that registers it has its `secret`.

    It has been told of everything up to `position`, and `lag` counts the events after that. While
    it is `retrying`, `failures` counts the attempts at the next message, and `error` says why the
    last one failed. It is `gone` once the receiver has answered 410, or a restore has lost events
    that it was sent.
    """

    id: str
    url: str
    types: list[str]
    reflex_target: float
    created_at: Time
    state: WebhookState
    position: int
    lag: int
    failures: int
    error: str | None
    retry_at: Time | None
    secret: str | None = None


class WebhookData(Struct, frozen=True, omit_defaults=True):
    """The event that a message tells of. `id` is its record's, or null if that has been erased.

    Only `log.erased` has `positions`: the erased events, as ranges with both ends.
    """

    id: str | None
    position: int
    record: int
    positions: list[tuple[int, int]] | None = None


class WebhookMessage(Struct, frozen=True):
    """The body that a receiver is sent. `timestamp` is when the event was recorded."""

    type: str
    timestamp: Time
    data: WebhookData
