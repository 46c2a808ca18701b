"""The files in a folder or a ZIP, and the limit on what a ZIP may unpack to."""

import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ledger.wire.errors import ValidationError

MAX_PACKING = 100
"""How many times its own size a ZIP may unpack to, unless that is a small amount."""

_SMALL_BYTES = 2**25
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""With the others, `zipfile` unpacks all that there is, whatever size an entry states."""
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


class Member(NamedTuple):
    """A file in a folder, or in a ZIP, where it has a `method` of packing."""

    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    method: int | None = None

    def read(self) -> bytes:
        """No more than its stated size, which in a ZIP may be false."""
        with _unpacking(self.path.name), self.open() as file:
            return file.read(self.size + 1)


def on_disk(path: Path) -> Member:
    return Member(PurePosixPath(path.as_posix()), path.stat().st_size, lambda: path.open("rb"))


def inside(archive: Member, opened: ExitStack) -> list[Member]:
    """A ZIP's files, which can be read until `opened` closes."""
    with _unpacking(archive.path.name):
        file = opened.enter_context(archive.open())
        if archive.method is not None:
            # Within a ZIP, each step backwards would unpack it from its start again.
            copy = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(file, copy)
            file = copy
        found = opened.enter_context(zipfile.ZipFile(file))
    return [
        Member(
            PurePosixPath(entry.filename.replace("\\", "/")),
            entry.file_size,
            partial(found.open, entry),
            entry.compress_type,
        )
        for entry in found.infolist()
    ]


def check_packing(members: Sequence[Member], name: str, size_on_disk: int) -> None:
    advice = "if you trust it, unpack it and import the folder"
    packed = [member for member in members if member.method is not None]
    if any(member.method not in _METHODS for member in packed):
        raise ValidationError(f"{name} is damaged or not packed as usual; {advice}")
    if sum(member.size for member in packed) > max(_SMALL_BYTES, MAX_PACKING * size_on_disk):
        raise ValidationError(f"{name} unpacks to over {MAX_PACKING} times its size; {advice}")


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ValidationError(f"{name} cannot be unpacked ({error}); download it again") from None
