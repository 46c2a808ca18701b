"""The formats that `ledger import` reads."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ledger.domain.inputs import Limits
from ledger.importers import beliefs
from ledger.importers.files import json_lines
from ledger.service.imports import BadRow, Item
from ledger.wire.errors import ValidationError

_HEAD_BYTES = 2**20
_EXPORT_FORMAT = re.compile(rb'"format"\s*:\s*"cognition-ledger/')

READERS: dict[str, Callable[[Path, str, Limits], Iterator[Item | BadRow]]] = {
    "csv": beliefs.from_csv,
    "jsonl": beliefs.from_json_lines,
}


EXPORT = "export"
"""The ledger's own format, which is imported as a log and not as rows."""


def recognise(path: Path, encoding: str) -> str:
    if _is_export(path):
        return EXPORT
    _number, first = next(json_lines(path, encoding), (0, ""))
    if not first:
        raise ValidationError(f"{path.name} is empty")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or first.lstrip()[0] == "{"
    return "jsonl" if is_json else "csv"


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.readline(_HEAD_BYTES)
    # A row of beliefs can have such text only within its value.
    return _EXPORT_FORMAT.search(start) is not None and b'"predicate"' not in start
