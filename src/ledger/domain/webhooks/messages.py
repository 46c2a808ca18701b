"""A webhook's messages, as Standard Webhooks has them: their ids, signatures and retries."""

import hmac
from base64 import b64encode
from hashlib import sha256
from typing import NamedTuple

from ledger.wire.codec import encode
from ledger.wire.webhooks import WebhookMessage

SECRET_BYTES = 32
GONE = 410

_LONGEST_PAUSE_SECONDS = 300
_LONGEST_ASKED_SECONDS = 3600
_JITTER = 0.2


class Message(NamedTuple):
    """What is sent, and sent again unchanged until it arrives."""

    id: str
    position: int
    body: bytes


def message_of(webhook_id: str, body: WebhookMessage, body_hash: bytes) -> Message:
    """The id takes in the event's hash, since after a restore a position can have another event."""
    digest = sha256(f"{webhook_id} {body.type} {body.data.position} ".encode() + body_hash)
    return Message(f"msg_{digest.hexdigest()[:32]}", body.data.position, encode(body))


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
