"""The formats that `ledger import` reads."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ledger.domain.inputs import Limits
from ledger.importers import beliefs
from ledger.importers.files import json_lines
from ledger.service.imports import BadRow, Item
from ledger.wire.errors import ValidationError

READERS: dict[str, Callable[[Path, str, Limits], Iterator[Item | BadRow]]] = {
    "csv": beliefs.from_csv,
    "jsonl": beliefs.from_json_lines,
}


def recognise(path: Path, encoding: str) -> str:
    _number, first = next(json_lines(path, encoding), (0, ""))
    if not first:
        raise ValidationError(f"{path.name} is empty")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or first.lstrip()[0] == "{"
    return "jsonl" if is_json else "csv"
