"""The handles that this process has on SQLite files. None may cross a fork.

SQLite notes in memory, for each file, which locks the process holds. A child gets the notes but not
the locks, so even its new connections take none, and another process deletes the WAL under them.
Closing the inherited ones is no cure: that may roll back or checkpoint the parent's work. So a fork
waits until all are closed, and the pools open new ones on demand.
"""

import ctypes
import os
import sqlite3
from pathlib import Path
from weakref import WeakSet

from ledger.store.db import forks
from ledger.wire.errors import LedgerError

_open: WeakSet["Handle"] = WeakSet()
_inherited_files: set[tuple[int, int]] = set()


class Handle(sqlite3.Connection):
    def __init__(self, path: Path | str, wait_seconds: float) -> None:
        self.file = _identity(Path(path)) if path else None
        if self.file in _inherited_files:
            raise LedgerError(
                f"{path} was busy for {forks.WAIT_SECONDS:g} seconds when this process was forked, "
                "so it cannot be used safely here; fork when the ledger is idle, or use `spawn`"
            )
        self._hold = forks.ForkGuard()
        try:
            super().__init__(
                path,
                timeout=wait_seconds,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=512,
            )
        except BaseException:
            self._hold.release()
            raise
        _open.add(self)

    def close(self) -> None:
        if self in _open:  # Else it is closed, or the parent's.
            super().close()
        _open.discard(self)
        self._hold.release()


def _identity(path: Path) -> tuple[int, int] | None:
    """As SQLite tells files apart, whatever they are called."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _abandon_inherited() -> None:
    """Those that the fork gave up waiting for."""
    for handle in _open:
        # Python closes a handle that it frees, even at exit, so this one is never freed.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(handle))
        if handle.file is not None:
            _inherited_files.add(handle.file)
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_inherited)
