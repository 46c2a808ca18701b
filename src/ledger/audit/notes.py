"""Checkpoints in the C2SP signed-note format, and the Ed25519 keys that sign them."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ledger.wire.errors import ValidationError

_ED25519 = b"\1"
_KEY = re.compile(r"([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})")
_NOTE = re.compile(
    r"(?P<text>(?P<origin>.+)\n(?P<size>0|[1-9][0-9]{0,17})\n(?P<root>[A-Za-z0-9+/]{43}=)\n(.+\n)*)"
    r"\n(?P<signatures>(— [^\s+]+ [A-Za-z0-9+/=]+\n){1,100})"
)


def to_base64(data: bytes) -> str:
    return b64encode(data).decode()


def from_base64(text: str) -> bytes:
    """Empty unless `text` is the one spelling of some bytes, so that no change goes unseen."""
    try:
        data = b64decode(text)
    except ValueError:
        return b""
    return data if to_base64(data) == text else b""


class VerifierKey(NamedTuple):
    name: str
    public: bytes

    @staticmethod
    def parse(text: str) -> "VerifierKey":
        match = _KEY.fullmatch(text)
        key = match and VerifierKey(match[1], from_base64(match[2])[1:])
        if key is None or str(key) != text:
            raise ValidationError("is not a verifier key, which reads name+id+key")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{to_base64(_ED25519 + self.public)}"

    def verifies(self, message: bytes, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except InvalidSignature:
            return False
        return True


class Checkpoint(NamedTuple):
    """A signed statement of a log's size and root hash.

    `note` is the whole of it, with its signatures.
    """

    origin: str
    size: int
    root: bytes
    note: str

    @staticmethod
    def parse(note: str) -> "Checkpoint":
        match = _NOTE.fullmatch(note)
        if match is None:
            raise ValidationError(
                "is not a signed note: origin, size and root, an empty line, and a signature"
            )
        return Checkpoint(match["origin"], int(match["size"]), from_base64(match["root"]), note)

    @property
    def tenant(self) -> str:
        return self.origin.rpartition("/")[2]

    def is_signed_by(self, key: VerifierKey) -> bool:
        """The signatures of other keys, such as a witness's, are passed over."""
        text, _, lines = self.note.rpartition("\n\n")
        return any(
            signed[:4] == key.id and key.verifies(f"{text}\n".encode(), signed[4:])
            for line in lines.splitlines()
            if line.startswith(f"— {key.name} ")
            for signed in [from_base64(line.rpartition(" ")[2])]
        )


class Signer:
    """A private key. It is named after the origin that it signs for."""

    def __init__(self, origin: str, secret: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        self.key = VerifierKey(origin, self._private.public_key().public_bytes_raw())

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)

    def checkpoint(self, size: int, root: bytes) -> Checkpoint:
        origin = self.key.name
        text = f"{origin}\n{size}\n{to_base64(root)}\n"
        signature = to_base64(self.key.id + self.sign(text.encode()))
        return Checkpoint(origin, size, root, f"{text}\n— {origin} {signature}\n")
