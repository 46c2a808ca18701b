"""A webhook's messages, as Standard Webhooks has them: their ids, signatures and retries."""

import hmac
from base64 import b64encode
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct

from ledger.domain.audit.erasure import LogErased
from ledger.wire.codec import decode, encode
from ledger.wire.log import EventLine
from ledger.wire.webhooks import WebhookData, WebhookMessage

SECRET_BYTES = 32
GONE = 410

_MOST_RANGES = 500
_LONGEST_PAUSE_SECONDS = 300
_LONGEST_ASKED_SECONDS = 3600
_JITTER = 0.2


class Message(NamedTuple):
    """What is sent. Every attempt has the same id."""

    id: str
    body: bytes


class _Body(Struct):
    """The only fields of an event that a message passes on."""

    id: str | None = None
    positions: list[tuple[int, int]] | None = None


def record_id(event: EventLine) -> str | None:
    return None if event.body is None else decode(_Body, event.body).id


def messages_of(webhook_id: str, kind: str, event: EventLine) -> list[Message]:
    """One message. A large erasure takes several, since receivers limit the size of a body.

    An id takes in the event's hash, because after a restore a position can have another event.
    """
    parts: list[list[tuple[int, int]] | None] = [None]
    if kind == LogErased.TYPE and (ranges := decode(_Body, event.body or "{}").positions):
        parts = [ranges[at : at + _MOST_RANGES] for at in range(0, len(ranges), _MOST_RANGES)]
    messages = []
    for number, positions in enumerate(parts):
        digest = sha256(encode([webhook_id, kind, event.position, event.body_hash, number]))
        data = WebhookData(record_id(event), event.position, event.record, positions)
        body = encode(WebhookMessage(kind, event.recorded_at, data))
        messages.append(Message(f"msg_{digest.hexdigest()[:32]}", body))
    return messages


def shown_secret(secret: bytes) -> str:
    return f"whsec_{b64encode(secret).decode()}"


def headers_of(message: Message, secret: bytes, unix_seconds: int) -> dict[str, str]:
    """Each attempt is signed with its own time, so that a receiver can refuse old copies."""
    signed = f"{message.id}.{unix_seconds}.".encode() + message.body
    return {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(unix_seconds),
        "webhook-signature": f"v1,{b64encode(hmac.digest(secret, signed, sha256)).decode()}",
    }


def pause_seconds(failures: int, asked_seconds: float | None, chance: float) -> float:
    """A second after the first failure, then twice as long each time, or as the receiver asks.

    chance: from 0 to 1. It spreads the retries of webhooks that failed together.
    """
    doubled: int = min(2 ** min(failures - 1, 32), _LONGEST_PAUSE_SECONDS)
    return max(doubled * (1 - _JITTER * chance), min(asked_seconds or 0, _LONGEST_ASKED_SECONDS))
