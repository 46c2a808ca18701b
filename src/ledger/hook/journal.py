"""What the hook knows of a session between its runs: a digest of each turn, and no text."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from ledger.wire.memories import TurnRole

_LIFE_SECONDS = 90 * 24 * 3600


class Entry(Struct, frozen=True, omit_defaults=True):
    """One turn that the hook has seen. It is `withheld` if capture was paused."""

    role: TurnRole
    digest: str
    project: str | None
    prompt_id: str | None = None
    withheld: bool = False


class Journal:
    """One session's file. Lines are only appended, so hooks that run at once need no lock."""

    def __init__(self, home: Path, session: str) -> None:
        name = sha256(session.encode(errors="replace")).hexdigest()[:32]
        self._path = home / "hook" / f"{name}.jsonl"

    def read(self) -> list[Entry]:
        return _entries_in(self._path)

    def append(self, entries: Sequence[Entry]) -> None:
        """A line starts with its line break, so one that a crash has cut spoils no other."""
        for folder in (self._path.parent.parent, self._path.parent):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(b"".join(b"\n" + msgspec.json.encode(entry) for entry in entries))


def withheld(home: Path, session: str) -> set[str]:
    """The digests of what was said during a pause. Its transcript still has the words."""
    return {entry.digest for entry in Journal(home, session).read() if entry.withheld}


def remove_old(home: Path) -> None:
    """One that notes a pause stays, since the transcript may stay too."""
    for path in (home / "hook").glob("*.jsonl"):
        with suppress(OSError):
            is_old = time.time() - path.stat().st_mtime > _LIFE_SECONDS
            if is_old and not any(entry.withheld for entry in _entries_in(path)):
                path.unlink()


def _entries_in(path: Path) -> list[Entry]:
    entries = []
    with suppress(FileNotFoundError):
        for line in path.read_bytes().splitlines():
            with suppress(msgspec.DecodeError):
                entries.append(msgspec.json.decode(line, type=Entry))
    return entries
