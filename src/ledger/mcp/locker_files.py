"""The files that hold conversations over stdio, since the ledger may be on another machine."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from filelock import FileLock

from ledger.service.access.mcp_sessions import LIFE, SessionCipher
from ledger.wire.errors import LedgerError, NotFoundError
from ledger.wire.time import SECOND


class FileLocker:
    """One state, in a file of a folder in the home. With a `default`, it needs no beginning."""

    def __init__(self, folder: Path, secret: str, default: bytes | None = None) -> None:
        self._seal = SessionCipher(secret.encode())
        self._path = folder / self._seal.id
        self._default = default

    def begin(self, state: bytes) -> None:
        with suppress(OSError):
            for ended in filter(_has_ended, list(self._path.parent.iterdir())):
                ended.unlink()
        with self._writing():
            self._save(state)

    def read(self) -> bytes:
        with suppress(OSError, ValueError, InvalidTag):
            if not _has_ended(self._path):
                return self._seal.open(self._path.read_bytes())
        if self._default is None:
            raise NotFoundError("this conversation has ended")
        return self._default

    @contextmanager
    def changing(self) -> Iterator[bytearray]:
        with self._writing():
            state = bytearray(self.read())
            yield state
            self._save(bytes(state))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Each assistant has a process of its own, and they take turns."""
        folder = self._path.parent
        try:
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            with FileLock(folder.with_suffix(".lock"), mode=0o600):
                yield
        except OSError as error:
            raise LedgerError(f"cannot write in {folder}: {error.strerror}") from None

    def _save(self, state: bytes) -> None:
        with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as draft:
            draft.write(self._seal.close(state))
        Path(draft.name).replace(self._path)


def _has_ended(path: Path) -> bool:
    return path.stat().st_mtime + LIFE / SECOND <= time.time()
