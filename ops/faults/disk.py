"""A small disk of the harness's own, which it can fill without touching the machine's."""

import errno
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ops.bench.stage import family


class Disk:
    """A tmpfs. Where mounting is refused, a plain folder, and a limit on the size of files."""

    def __init__(self, folder: Path, megabytes: int = 600) -> None:
        self.folder = folder
        folder.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
        self.is_mounted = subprocess.run(mount, capture_output=True).returncode == 0

    def close(self) -> None:
        if self.is_mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    @contextmanager
    def full(self, writers: Sequence[int]) -> Iterator[None]:
        """`writers` are the processes that, with their children, write to it."""
        filler = self.folder / "filler"
        try:
            if self.is_mounted:
                _take_free_space(filler)
            else:
                _limit(writers, "1")
            yield
        finally:
            filler.unlink(missing_ok=True)
            if not self.is_mounted:
                _limit(writers, "unlimited")


def _take_free_space(filler: Path) -> None:
    size, step = 0, 1 << 26
    with filler.open("wb") as file:
        while step >= 4096:
            try:
                os.posix_fallocate(file.fileno(), size, step)
                size += step
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                step //= 2


def _limit(parents: Sequence[int], size: str) -> None:
    for parent in parents:
        with suppress(FileNotFoundError, ProcessLookupError):  # It died of the limit.
            owner = Path(f"/proc/{parent}").stat()
            for pid in family(parent):
                subprocess.run(
                    ["prlimit", f"--pid={pid}", f"--fsize={size}:"],
                    user=owner.st_uid,
                    group=owner.st_gid,
                    capture_output=True,
                )
