"""The signing key, in a file outside the database.

The file has one secret, and during a rotation also the older ones. Each tenant's key is derived
from it, so that a copy of a log in another tenant can never be signed as the original.
"""

import re
import secrets
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from ledger.audit import files
from ledger.audit.notes import Signer
from ledger.wire.audit import FORMAT
from ledger.wire.errors import ConflictError


class Keyring:
    def __init__(self, path: Path) -> None:
        self.path = path

    def newest(self, tenant: str, origin: str) -> Signer:
        """The first use makes the file."""
        if not self._secrets():
            files.write(self.path, _lines([secrets.token_hex(32)]), replace=False)
        return _signer(self._secrets()[0], tenant, origin)

    def find(self, tenant: str, origin: str, verifier_key: str) -> Signer | None:
        signers = (_signer(secret, tenant, origin) for secret in self._secrets())
        return next((one for one in signers if str(one.key) == verifier_key), None)

    def ciphers(self) -> list[AESSIV]:
        """For the tombstones in exports, newest first. Equal tombstones give equal bytes."""
        return [AESSIV(_derive(secret, 64, "tombstones")) for secret in self._secrets()]

    def add(self) -> None:
        files.write(self.path, _lines([secrets.token_hex(32), *self._secrets()]))

    def drop_older(self) -> None:
        files.write(self.path, _lines(self._secrets()[:1]))

    def _secrets(self) -> list[str]:
        data = files.read(self.path)
        if data is not None and not re.fullmatch(rb"(\s*[0-9a-fA-F]{64}\b)+\s*", data):
            raise ConflictError(f"{self.path} is not a signing key, which is 64 hexadecimal digits")
        return data.decode().split() if data else []


def _signer(secret: str, tenant: str, origin: str) -> Signer:
    return Signer(origin, _derive(secret, 32, f"tenant\n{tenant}"))


def _derive(secret: str, size_bytes: int, purpose: str) -> bytes:
    info = f"{FORMAT} {purpose}\n".encode()
    return HKDF(SHA256(), size_bytes, None, info).derive(bytes.fromhex(secret))


def _lines(hexadecimal: list[str]) -> bytes:
    return "".join(f"{one}\n" for one in hexadecimal).encode()
