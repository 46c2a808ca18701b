"""Rows of CSV in which a spreadsheet finds no formula."""

import csv
import io
from collections.abc import Iterable

from ledger.domain.core.unicode import normalize
from ledger.wire.codec import encode
from ledger.wire.time import Time

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def csv_of(rows: Iterable[Iterable[object]]) -> bytes:
    """Every cell is quoted, since a spreadsheet may also split at a semicolon or a tab."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Time):
        return value.text
    if not isinstance(value, str):
        return encode(value).decode()
    is_formula = normalize("NFKC", value).lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{value}" if is_formula or value.startswith(("\t", "\r", "\n")) else value
