"""Notes of what a restore must not undo: erasures, revocations and legal holds.

Each is a file outside the database, named by its time and its kind. None names anybody.
"""

import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec

from ledger.audit import files
from ledger.store.log.tombstones import TableRows
from ledger.wire.codec import decode, encode
from ledger.wire.errors import ConflictError, UnavailableError
from ledger.wire.time import Time

Mark = tuple[int, str]
"""A record's position and the salted hash of its first event. No other record has both."""


@dataclass(frozen=True, kw_only=True)
class ErasureNote:
    """An erasure. `user` and `thread` are hashes, keyed by a secret in the database.

    `thread` is that of a subject, if one user's records about it were erased. `spared` has what
    waits for a hold's release.
    """

    erased_at: Time
    reference: str | None
    user: str | None
    erased: list[Mark]
    kept: list[Mark]
    with_derived: bool = True
    tombstones: list[TableRows] = field(default_factory=list)
    thread: str | None = None
    spared: list[Mark] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class RevocationNote:
    """The end of an API key, an OAuth grant or a webhook."""

    revoked_at: Time
    key_id: str | None = None
    grant_id: str | None = None
    webhook: str | None = None


@dataclass(frozen=True, kw_only=True)
class HoldNote:
    """A standing hold, encrypted. It gains an id each time that it is placed again."""

    ids: list[str]
    sealed: str


@dataclass(frozen=True, kw_only=True)
class ReleaseNote:
    """The end of a hold, under all the ids that it has had, and the erasure that it finished."""

    ids: list[str]
    erasure: ErasureNote | None = None


RestoreNote = ErasureNote | RevocationNote | HoldNote | ReleaseNote
N = TypeVar("N", bound=RestoreNote)

_ENDINGS: dict[type[RestoreNote], str] = {
    ErasureNote: "json",
    RevocationNote: "revocation.json",
    HoldNote: "hold.json",
    ReleaseNote: "release.json",
}
_KINDS = {ending: kind for kind, ending in _ENDINGS.items()}


def new_name(note: RestoreNote, micros: int) -> str:
    return f"{micros:017d}-{secrets.token_hex(4)}.{_ENDINGS[type(note)]}"


def write(path: Path, note: RestoreNote) -> None:
    files.write(path, encode(note) + b"\n")


def names(folder: Path) -> list[str]:
    """Oldest first. A folder that cannot be read is an error, since it may hold an erasure."""
    try:
        found = os.listdir(folder)  # noqa: PTH208 - a Path for each would slow every opening
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UnavailableError(f"cannot read {folder}: {error.strerror}") from None
    return sorted(name for name in found if name[0].isdigit() and _kind_of(name))


def read(path: Path) -> RestoreNote | None:
    """None if it has just been removed."""
    kind, data = _kind_of(path.name), files.read(path)
    if kind is None or data is None:
        return None
    try:
        note: RestoreNote = decode(kind, data)
    except msgspec.DecodeError as error:
        raise ConflictError(
            f"{path} is damaged: {error}. Put back a good copy, or move it away and repeat the "
            "erasure, revocation or hold of that time"
        ) from None
    return note


def of_kind(folder: Path, kind: type[N]) -> dict[Path, N]:
    """Oldest first."""
    paths = [folder / name for name in names(folder) if _kind_of(name) is kind]
    return {path: note for path in paths if isinstance(note := read(path), kind)}


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise UnavailableError(f"cannot remove {path}: {error.strerror}") from None


def _kind_of(name: str) -> type[RestoreNote] | None:
    return _KINDS.get(name.partition(".")[2])
