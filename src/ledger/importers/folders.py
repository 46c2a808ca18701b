"""A folder of Markdown and text files, each of which is a document."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from ledger.importers.files import decoding
from ledger.wire.errors import ValidationError

SUFFIXES = (".md", ".markdown", ".mdx", ".txt")

_PACKAGES = "node_modules"


class Listing(NamedTuple):
    """`files` are by their paths within the folder. `left_out` counts the rest, by reason."""

    files: dict[str, Path]
    left_out: Counter[str]


def listing(folder: Path) -> Listing:
    """Links are not followed, since they may lead to what nobody meant to share."""
    found = Listing({}, Counter())
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        for name in sorted([*folders, *names]):
            path = Path(parent, name)
            if reason := _reason_to_pass(path):
                found.left_out[reason] += 1
            elif name in names:
                found.files[normalize("NFC", path.relative_to(folder).as_posix())] = path
        folders[:] = sorted(name for name in folders if not _reason_to_pass(Path(parent, name)))
    return found


def text_of(path: Path, encoding: str, most_bytes: int) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise ValidationError(f"is larger than the limit of {most_bytes} bytes")
        with decoding("it", encoding):
            return path.read_text(encoding)
    except OSError as error:
        raise ValidationError(f"cannot be read: {error.strerror}") from None


def _reason_to_pass(path: Path) -> str | None:
    if path.name.startswith(".") or path.name == _PACKAGES:
        return f"hidden, or {_PACKAGES}"
    if path.is_symlink():
        return "a link"
    if path.is_dir() or (path.is_file() and path.suffix.lower() in SUFFIXES):
        return None
    return "not Markdown or text"


def _refuse(error: OSError) -> None:
    """Its documents would otherwise count as deleted."""
    raise ValidationError(f"{error.filename} cannot be read: {error.strerror}")
