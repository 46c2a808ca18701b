"""What a user signs when writing a knowledge object, and the keys that they sign with."""

import unicodedata
from base64 import b64decode
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from ledger.domain.core.events import Entry, Event
from ledger.domain.core.values import canonical
from ledger.wire.beliefs import Signature
from ledger.wire.errors import ValidationError
from ledger.wire.knowledge import NewKnowledge, Signed
from ledger.wire.signing_keys import SigningKey

_FORMAT = "cognition-ledger/1 knowledge"
_COVERED = (
    "subject",
    "predicate",
    "object_value",
    "ko_type",
    "memory_type",
    "tags",
    "visibility",
    "pinned",
    "provenance",
    "confidence",
)


class SigningKeyRegistered(Event, kw_only=True):
    TYPE = "signing_key.registered"
    STARTS_RECORD = True

    public_key: str
    label: str | None = None


def evolve(_key: SigningKey | None, entry: Entry) -> SigningKey:
    event = entry.event
    assert isinstance(event, SigningKeyRegistered)
    return SigningKey(
        **entry.record_fields(),
        public_key=event.public_key,
        label=event.label,
    )


def text_to_sign(command: NewKnowledge, timestamp: str) -> bytes:
    """Every field of the object, with null for one that the write leaves out."""
    fields = {name: getattr(command, name) for name in _COVERED}
    project = command.project or None
    return canonical({**fields, "project": project, "format": _FORMAT, "timestamp": timestamp})


def checked_signature(command: NewKnowledge) -> Signature | None:
    signed = command.signed
    if signed is None:
        return None
    is_ours = signed.form == "ledger"
    text = text_to_sign(command, signed.timestamp) if is_ours else _coretx_text(command, signed)
    key = public_key(signed.public_key)
    try:
        key.verify(b64decode(signed.signature, validate=True), sha256(text).digest())
    except (InvalidSignature, ValueError):
        raise ValidationError("is not this key's, for this write", field="signature") from None
    return Signature(signed.public_key, signed.signature, text.decode())


def public_key(encoded: str) -> Ed25519PublicKey:
    try:
        return Ed25519PublicKey.from_public_bytes(b64decode(encoded, validate=True))
    except ValueError:
        raise ValidationError("is not 32 bytes in base64", field="public_key") from None


def _coretx_text(command: NewKnowledge, signed: Signed) -> bytes:
    subject = signed.subject or command.subject
    if unicodedata.normalize("NFC", subject) != command.subject:
        raise ValidationError("is another subject than the object's", field="signed.subject")
    return canonical(
        {
            "content": command.object_value,
            "ko_type": command.ko_type or "insight",
            "subject": subject,
            "timestamp": signed.timestamp,
            "visibility": command.visibility or "private",
        }
    )
