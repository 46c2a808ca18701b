"""The small files that must outlast the database. Each is whole, and on disk, or not there."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from ledger.wire.errors import UnavailableError


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UnavailableError(f"cannot read {path}: {error.strerror}") from None


def write(path: Path, data: bytes, *, replace: bool = True, durable: bool = True) -> None:
    """Readable by the owner alone. Without `replace`, the first of two writers wins.

    Without `durable` it does not wait for the disk, so a power cut can leave the file empty.
    """
    try:
        for folder in reversed(path.parents):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=".")
        draft = Path(name)
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(data)
                file.flush()
                if durable:
                    os.fsync(handle)
            with suppress(FileExistsError):
                (os.replace if replace else os.link)(draft, path)
        finally:
            draft.unlink(missing_ok=True)
        if durable:
            sync_folder(path.parent)
    except OSError as error:
        raise UnavailableError(f"cannot write {path}: {error.strerror}") from None


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
