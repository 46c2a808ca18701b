"""Signs writes with a key that never leaves this machine."""

import os
import tempfile
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace

from ledger.domain.core.inputs import check
from ledger.domain.knowledge.signing_keys import text_to_sign
from ledger.settings import Settings
from ledger.wire.errors import LedgerError
from ledger.wire.knowledge import NewKnowledge, Signed
from ledger.wire.time import Time

K = TypeVar("K", bound=NewKnowledge)

KEY_FILE = "author.key"


class KnowledgeSigner:
    def __init__(self, settings: Settings) -> None:
        self._path = settings.home / KEY_FILE
        self._limits = settings.limits

    def sign(self, command: K) -> K:
        check(command, self._limits)  # The server checks the signature of names in NFC.
        timestamp = Time.of(datetime.now(UTC)).text
        signature = self._key.sign(sha256(text_to_sign(command, timestamp)).digest())
        signed = Signed(
            public_key=b64encode(self._key.public_key().public_bytes_raw()).decode(),
            signature=b64encode(signature).decode(),
            timestamp=timestamp,
        )
        return replace(command, signed=signed)

    @cached_property
    def _key(self) -> Ed25519PrivateKey:
        try:
            if not self._path.exists():
                _create(self._path)
            key = pem.load_pem_private_key(self._path.read_bytes(), None)
        except OSError as error:
            raise LedgerError(f"cannot use {self._path}: {error.strerror}") from None
        except (TypeError, ValueError):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise LedgerError(f"{self._path} is not an Ed25519 key; remove it to get a new one")
        return key


def _create(path: Path) -> None:
    """Whole or not at all, and the first of two processes wins."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    key = Ed25519PrivateKey.generate()
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(
            key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
        )
        draft.flush()
        os.fsync(draft.fileno())
        os.link(draft.name, path)
