"""Beliefs from CSV or JSON Lines. Columns and keys are those of an assertion."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from ledger.domain.inputs import Limits, check, from_json, from_values
from ledger.domain.values import canonical
from ledger.importers.files import csv_rows, json_lines
from ledger.service import beliefs
from ledger.service.imports import BadRow, Item
from ledger.wire.beliefs import Assertion
from ledger.wire.errors import ValidationError

_REQUIRED = ("subject", "predicate", "value")
_OPTIONAL = [name for name in Assertion.__struct_fields__ if name not in _REQUIRED]
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-00)?)?")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def from_csv(path: Path, encoding: str, limits: Limits) -> Iterator[Item | BadRow]:
    """A value is always text, so that 007 stays 007."""
    for row in csv_rows(path, encoding, _REQUIRED, _OPTIONAL):
        if isinstance(row, BadRow):
            yield row
            continue
        line, cells = row
        try:
            fields = {name: _cell(name, text, limits) for name, text in cells.items()}
            yield _item(line, fields, limits)
        except ValidationError as error:
            yield BadRow(line, str(error))


def from_json_lines(path: Path, encoding: str, limits: Limits) -> Iterator[Item | BadRow]:
    for line, text in json_lines(path, encoding):
        try:
            yield _item(line, from_json(dict[str, Any], text, limits), limits)
        except ValidationError as error:
            yield BadRow(line, str(error).removeprefix("body: "))


def _item(line: int, fields: dict[str, Any], limits: Limits) -> Item:
    for name in ("valid_from", "valid_to"):
        if fields.get(name) == "":
            del fields[name]
        elif fields.get(name) is not None:
            fields[name] = _edge_of_period(fields[name], name)
    if fields.get("valid_to") is not None:
        fields.setdefault("valid_from", None)
    assertion = from_values(Assertion, {"source": "import", **fields})
    check(assertion, limits)
    given = {name: getattr(assertion, name) for name in sorted({*fields} - {"source"})}
    return Item(line, canonical(["belief", given]), beliefs.create, (assertion,))


def _edge_of_period(given: object, name: str) -> object:
    """A year or a month stands for its start in `valid_from`, and for its end in `valid_to`."""
    match = _PERIOD.fullmatch(str(given))
    if match is None:
        return given
    year, month = int(match[1]), int(match[2] or 0)
    try:
        start = date(year, month or 1, 1)
        if name == "valid_from":
            return start
        return date(year, month + 1, 1) if 0 < month < 12 else date(year + 1, 1, 1)
    except ValueError as error:
        raise ValidationError(str(error), field=name) from None


def _cell(name: str, text: str, limits: Limits) -> object:
    if name in ("pinned", "shared"):
        return _TRUTH.get(text.lower(), text)
    if name in ("source", "visibility"):
        return text.lower()
    if name == "confidence":
        return fraction(text)
    if name == "metadata" or (name in ("tags", "derived_from") and text.startswith("[")):
        try:
            return from_json(object, text, limits)
        except ValidationError as error:
            raise ValidationError(error.cause, field=name) from None
    if name in ("tags", "derived_from"):
        return [part.strip() for part in re.split("[,;]", text) if part.strip()]
    return text


def fraction(text: str) -> float | str:
    """No fraction reaches a thousand, so a comma can only be a decimal mark."""
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return text.lower()
    return round(number / 100, 12) if text.endswith("%") else number
