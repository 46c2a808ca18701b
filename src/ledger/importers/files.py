"""Rows from CSV and JSON Lines files, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from ledger.service.imports import BadRow
from ledger.wire.errors import ValidationError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 20
_LINE_CHARACTERS = 1024 * 1024


def lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LINE_CHARACTERS), ""), 1):
                if len(line) == _LINE_CHARACTERS:
                    raise ValidationError(f"line {number} is over {_LINE_CHARACTERS} characters")
                yield line
    except UnicodeError:
        raise ValidationError(
            f"{path.name} is not {encoding.removesuffix('-sig')} text; "
            "save it as UTF-8, or give its --encoding, such as cp1252 or utf-16"
        ) from None


def json_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines(path, encoding), 1) if line.strip())


def csv_rows(
    path: Path, encoding: str, required: Collection[str], optional: Collection[str]
) -> Iterator[tuple[int, dict[str, str]] | BadRow]:
    """Each row's line and its filled cells, by column. A title above the header is passed over."""
    header_line, delimiter, columns = _header(path, encoding, required)
    named = [column for column in columns if column]
    for column in named:
        if column not in required and column not in optional:
            known = ", ".join([*required, *optional])
            raise ValidationError(
                f"line {header_line}: unknown column {column!r}; known are {known}"
            )
        if named.count(column) > 1:
            raise ValidationError(f"line {header_line}: the column {column!r} comes twice")
    body = islice(lines(path, encoding), header_line, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = header_line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            # After a stray quote nobody can tell where rows start, so none is skipped over.
            raise ValidationError(f"line {line}: not valid CSV ({error})") from None
        if not any(cells) or list(map(_column_name, cells)) == columns:
            continue
        filled = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
        if "" in filled or any(cells[len(columns) :]):
            yield BadRow(
                line, f"has a cell under no column; quote a value that has a {delimiter!r}"
            )
        else:
            yield line, filled


def _header(path: Path, encoding: str, required: Collection[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines(path, encoding), _HEADER_WITHIN_LINES), 1):
        for delimiter in _DELIMITERS:
            columns = [_column_name(cell) for cell in line.split(delimiter)]
            if set(required) <= set(columns):
                return number, delimiter, columns
    raise ValidationError(
        f"{path.name} has no header with the columns {', '.join(required)} "
        f"in its first {_HEADER_WITHIN_LINES} lines"
    )


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower())
