"""The outbox's files: one for each delivery, in a folder for each ledger and credential.

A file appears whole, by a rename, and never changes, so processes share a folder without a lock.
Its name has its user's hash, its place in that user's order, its size and its id.
"""

import errno
import os
import re
import sys
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from ledger.client.deliveries import Delivery, masked

MOST_FILES = 10_000
MOST_BYTES = 100 * 2**20
REFUSED_LIFE_SECONDS = 7 * 24 * 3600

_NAME = re.compile(r"[0-9a-f]{16}-(?P<place>\d{20})-(?P<size>\d+)-[0-9a-f]+\.(?P<state>\w+)")
_WAITING, _REFUSED, _FAILING, _UNFINISHED = ".json", ".refused", ".failing", ".part"


def default_home() -> Path:
    """The folder that the `ledger` command uses."""
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Application Support"}
    named = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_DATA_HOME")
    data = Path(named or usual.get(sys.platform, "~/.local/share"))
    try:
        return Path(os.environ.get("LEDGER_HOME") or data / "cognition-ledger").expanduser()
    except RuntimeError:  # A user with no home, as in some containers, has nowhere to write.
        return Path(os.devnull)


def queue_of(user_id: str | None) -> str:
    """The start of the names of this user's files."""
    return sha256((user_id or "").encode()).hexdigest()[:16]


def queue_in(name: str) -> str:
    return name.partition("-")[0]


class OutboxFolder:
    """The folder in which deliveries wait. Its methods take and give the names of files."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    def waiting(self, queue: str = "") -> list[str]:
        """Oldest first, within each queue."""
        names = (name for name in self._names() if name.endswith(_WAITING))
        return sorted(name for name in names if name.startswith(queue))

    def refused(self) -> list[str]:
        return [name for name in self._names() if name.endswith(_REFUSED)]

    def put(self, delivery: Delivery) -> str:
        """Write it, masked. Raises `OSError` if the folder is full or cannot be written."""
        data, queue = msgspec.json.encode(masked(delivery)), queue_of(delivery.user_id)
        self._remove_old()
        files = [match for name in self._names() if (match := _NAME.fullmatch(name))]
        size = len(data) + sum(int(file["size"]) for file in files)
        if len(files) >= MOST_FILES or size > MOST_BYTES:
            raise OSError(errno.ENOSPC, "the outbox is full")
        # After those that wait, even if the clock has stepped back.
        after = [int(file["place"]) + 1 for file in files if file[0].startswith(queue)]
        place = max([delivery.said_at, *after])
        path = self.path / f"{queue}-{place:020}-{len(data)}-{delivery.id}{_WAITING}"
        for folder in (self.path.parent.parent, self.path.parent, self.path):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        unfinished = path.with_suffix(_UNFINISHED)
        try:
            with open(unfinished, "xb", opener=_private) as file:
                file.write(data)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
        return path.name

    def sync(self, name: str) -> None:
        """Make it outlast a power cut. Most files are gone too soon to need that."""
        # Windows cannot open a folder.
        folders = [] if sys.platform == "win32" else [self.path, self.path.parent]
        with suppress(FileNotFoundError):
            with (self.path / name).open("rb+") as file:
                os.fsync(file.fileno())
            for folder in folders:
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def read(self, name: str) -> Delivery | None:
        """None if another process has sent it. Raises `ValueError` if it is damaged."""
        try:
            return msgspec.json.decode((self.path / name).read_bytes(), type=Delivery)
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError) as error:
            raise ValueError(f"it cannot be read ({error})") from None

    def remove(self, name: str) -> None:
        for suffix in (_WAITING, _FAILING):
            # One that stays is sent again, which does no harm.
            with suppress(OSError):
                (self.path / name).with_suffix(suffix).unlink()

    def set_aside(self, name: str) -> Path:
        refused = (self.path / name).with_suffix(_REFUSED)
        with suppress(OSError):
            os.utime(self.path / name)
            (self.path / name).replace(refused)
            self.remove(name)
        return refused

    def failing_seconds(self, name: str) -> float:
        """Since the first time that any process asked this about the file."""
        mark = (self.path / name).with_suffix(_FAILING)
        with suppress(OSError):
            mark.touch(0o600, exist_ok=False)
        with suppress(OSError):
            return time.time() - mark.stat().st_mtime
        return 0

    def _remove_old(self) -> None:
        """What was refused, or left by a crash. What waits is never removed for its age."""
        for name in self._names():
            if not name.endswith(_WAITING):
                with suppress(OSError):
                    if time.time() - (self.path / name).stat().st_mtime > REFUSED_LIFE_SECONDS:
                        (self.path / name).unlink()

    def _names(self) -> list[str]:
        try:
            return [file.name for file in self.path.iterdir() if _NAME.fullmatch(file.name)]
        except OSError:
            return []


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
