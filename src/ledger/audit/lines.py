"""The lines of an export: a head, events, a tail."""

from collections.abc import Iterator
from typing import IO, Any

from msgspec import Struct

from ledger.wire.errors import LedgerError

_BLOCK_BYTES = 256 * 1024
_LINE_BYTES = 32 * 1024 * 1024


class VerificationError(LedgerError):
    """A log or an export that does not verify.

    `position` is the first that is bad or, where only a stretch is known, the first of that.
    """

    status, code = 422, "unverified"

    def __init__(self, cause: str, position: int | None = None) -> None:
        super().__init__(cause, field=None if position is None else f"position {position}")
        self.position = position


class Subtrees(Struct):
    """The hash of every run of `width` events. They prove nothing, but show where a fault is."""

    width: int
    hashes: list[str]


class Extension(Struct):
    """The proof that an export's tree extends the tree of its first `size` events."""

    size: int
    proof: list[str]


class FirstLine(Struct, omit_defaults=True):
    format: str
    tenant: str
    verifier_key: str
    selective: bool = False
    subtrees: Any = None
    tombstones: Any = None
    extends: Extension | None = None


class MoreTombstones(Struct, forbid_unknown_fields=True):
    """A line after the head, with sealed tombstones that did not fit in it."""

    tombstones: str


class ExportLine(Struct, forbid_unknown_fields=True, gc=False):
    """One event, as a line of an export.

    The time stays text, since it is hashed as it is written.
    """

    position: int
    record: int
    type: str
    version: int
    recorded_at: str
    body_hash: str
    salt: str | None
    body: str | None


class ProvenLine(ExportLine):
    proof: list[str]


class LastLine(Struct, forbid_unknown_fields=True):
    checkpoint: str


def blocks(file: IO[bytes]) -> Iterator[list[bytes]]:
    """The file's lines, many at a time and in bounded memory, less the blank ones."""
    while block := file.read(_BLOCK_BYTES):
        rest = file.readline(_LINE_BYTES)
        if len(rest) == _LINE_BYTES:
            raise VerificationError(f"a line is longer than {_LINE_BYTES} bytes")
        if lines := [line for line in (block + rest).split(b"\n") if line and not line.isspace()]:
            yield lines
