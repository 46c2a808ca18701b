"""Beliefs from CSV or JSON. Columns and keys are those of an assertion."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, get_args

from ledger.domain.beliefs.batches import Starts
from ledger.domain.core.inputs import Limits, check, from_values
from ledger.domain.core.values import canonical
from ledger.importers.fields import Options, fraction, items_of, json_cell, list_cell, truth
from ledger.importers.files import File, FileRow
from ledger.service.importing.imported_beliefs import create, create_ended
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.beliefs import Assertion, ConfidenceLevel
from ledger.wire.errors import ValidationError

_REQUIRED = ("subject", "predicate", "value")
_OPTIONAL = [name for name in Assertion.__struct_fields__ if name not in _REQUIRED]
_LEVELS = get_args(ConfidenceLevel)
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-00)?)?")


def read(file: File, options: Options) -> Iterator[ImportItem | BadRow]:
    is_json, starts = file.is_json, Starts()

    def convert(row: FileRow) -> list[ImportItem]:
        fields = row.fields
        if not is_json:
            fields = {name: _cell(name, text, file.limits) for name, text in fields.items()}
        return [item(row.line, fields, options, file.limits, starts)]

    return items_of(
        file, file.json_rows() if is_json else file.csv_rows(_REQUIRED, _OPTIONAL), convert
    )


def item(
    line: int,
    fields: dict[str, Any],
    options: Options,
    limits: Limits,
    starts: Starts | None = None,
) -> ImportItem:
    """`starts` are those of the file's other rows."""
    shared = (starts or Starts(),)
    fields = options.owned(fields)
    for name in ("valid_from", "valid_to"):
        if fields.get(name) == "":
            del fields[name]
        elif (given := fields.get(name)) is not None:
            fields[name] = _edge_of_period(given, name) or options.time(given, name)
    if fields.get("valid_to") is not None:
        fields.setdefault("valid_from", None)
    assertion = from_values(Assertion, {"source": "import", **fields})
    check(assertion, limits)
    stated = {
        name: value
        for name in fields.keys() - {"source"}
        if (value := getattr(assertion, name)) is not None or name == "valid_from"
    }
    identity = canonical(["belief", stated])
    if stated.pop("valid_to", None) is None:
        return ImportItem(line, "beliefs", identity, create, assertion, shared=shared)
    while_open = [stated]
    if assertion.valid_from is None:
        while_open.append({name: stated[name] for name in stated.keys() - {"valid_from"}})
    earlier = tuple(canonical(["belief", one]) for one in while_open)
    return ImportItem(line, "beliefs", identity, create_ended, assertion, earlier, shared)


def _edge_of_period(given: object, name: str) -> datetime | None:
    """A year or a month stands for its start in `valid_from`, and for its end in `valid_to`."""
    match = _PERIOD.fullmatch(str(given))
    if match is None:
        return None
    year, month = int(match[1]), int(match[2] or 0)
    try:
        start = datetime(year, month or 1, 1, tzinfo=UTC)
        if name == "valid_from":
            return start
        if 0 < month < 12:
            return start.replace(month=month + 1)
        return start.replace(year=year + 1, month=1)
    except ValueError as error:
        raise ValidationError(str(error), field=name) from None


def _cell(name: str, text: str, limits: Limits) -> object:
    """A value is always text, so that 007 stays 007."""
    match name:
        case "pinned" | "shared":
            return truth(text, name)
        case "source" | "visibility":
            return text.lower()
        case "confidence":
            return text.lower() if text.lower() in _LEVELS else fraction(text, name)
        case "metadata":
            return json_cell(text, name, limits)
        case "tags" | "derived_from":
            return list_cell(text, name, limits)
    return text
