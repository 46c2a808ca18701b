"""The public keys with which users sign their knowledge objects."""

from typing import Literal

from ledger.wire.common import Name, Owned, Record


class NewSigningKey(Owned, kw_only=True):
    """A public signing key, to be registered. `public_key` is 32 bytes in base64."""

    public_key: Name
    algorithm: Literal["ed25519"] = "ed25519"
    label: Name | None = None


class SigningKey(Record, frozen=True, kw_only=True):
    public_key: str
    label: str | None
