"""Noticing that a SQLite file is damaged, and saying so in one way wherever it shows."""

import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from ledger.store.db.sqlite_handles import Handle
from ledger.wire.errors import UnavailableError

_SMALLEST_PAGE_BYTES = 512
_BRIEF_CHECK_BYTES = 16 * 1024 * 1024
_FIRST_PAGE_SECONDS = 1
_TORN = "part of it is missing or overwritten"
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


class DamagedError(UnavailableError):
    """Damage that was found in the database. The database's file has to be restored."""


def is_blank(path: Path) -> bool:
    """Whether there is no file, or too little of one for a single page."""
    try:
        return path.stat().st_size < _SMALLEST_PAGE_BYTES
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError as error:
        raise _unreadable(path, error) from None


def refuse_if_emptied(path: Path, traces: Sequence[Path]) -> None:
    """Call it first: SQLite takes an empty file for a new database, and deletes its WAL.

    traces: folders in which only a ledger that has been in use leaves anything.
    """
    if not (is_blank(path) and path.exists()):
        return
    found = [one for one in traces if any(one.glob("*"))]
    if not is_blank(_wal_of(path)):
        found.append(_wal_of(path))
    # Another process may have made the file just now, and be about to write its first page.
    deadline = time.monotonic() + _FIRST_PAGE_SECONDS
    while found and is_blank(path):
        if time.monotonic() > deadline:
            raise _damaged(path, f"it is empty, though {found[0]} shows that it held a ledger")
        time.sleep(0.01)


class DamageMonitor:
    """Watches an open file. Once it has seen damage, it refuses for good: writes would add more."""

    def __init__(self, path: Path, wait_seconds: float) -> None:
        self._path = path
        self._wait_seconds = wait_seconds
        self._last = path.stat()
        self._checked: tuple[int, int] | None = None
        self._cause: str | None = None

    def notice(self, error: sqlite3.DatabaseError) -> None:
        """Raise, if this error comes of damage."""
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            self._fail(_TORN)
        self._stat()

    def glance(self) -> None:
        """Before each write. SQLite would go on from its cache, into a file that is cut or gone."""
        before, self._last = self._last, self._stat()
        if self._last.st_size < before.st_size:  # So it is after VACUUM, too.
            self.check(whole=False)

    def check(self, *, whole: bool) -> None:
        """Read every page, if asked for the `whole` or the file is small. Else only the first."""
        file = self._stat()
        state = (file.st_size, file.st_mtime_ns)
        if state == self._checked and not whole:
            return
        # A new connection, which has no pages cached.
        with closing(Handle(self._path, self._wait_seconds)) as connection:
            connection.execute("BEGIN")
            # This fails if the file is shorter than its header says.
            connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
            # SQLite fills up a last page with zeros. Only with a WAL may one be half written.
            (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
            if is_blank(_wal_of(self._path)) and self._stat().st_size % page_bytes:
                self._fail(_TORN)
            if whole or file.st_size <= _BRIEF_CHECK_BYTES:
                (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
                if verdict != "ok":
                    self._fail(_TORN)
        self._checked = state

    def _stat(self) -> os.stat_result:
        if self._cause is not None:
            self._fail(self._cause)
        try:
            file = self._path.stat()
        except FileNotFoundError:
            self._fail("it was moved or deleted while in use")
        except OSError as error:
            raise _unreadable(self._path, error) from None
        if not os.path.samestat(file, self._last):
            self._fail("it was replaced while in use")
        if file.st_size < _SMALLEST_PAGE_BYTES <= self._last.st_size:
            self._fail("it was emptied while in use")
        return file

    def _fail(self, cause: str) -> NoReturn:
        self._cause = cause
        raise _damaged(self._path, cause)


def _wal_of(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def _unreadable(path: Path, error: OSError) -> UnavailableError:
    return UnavailableError(f"cannot read {path}: {error.strerror}")


def _damaged(path: Path, cause: str) -> DamagedError:
    return DamagedError(
        f"{path} is damaged: {cause}. Stop all that uses it, move {path.name}* to another folder, "
        "and restore a backup in its place or import an export (see Restore in ops/runbook.md)"
    )
