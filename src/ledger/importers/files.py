"""Rows from CSV and JSON files, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import msgspec
from msgspec import Raw

from ledger.domain.core.inputs import Limits, from_json
from ledger.domain.core.unicode import normalize
from ledger.service.importing.imports import BadRow
from ledger.wire.errors import ValidationError

MAX_ROWS = 1_000_000
MAX_FILE_BYTES = 2**30
MAX_DOCUMENT_BYTES = 2**27
MAX_LINE_CHARACTERS = 2**22
MAX_COLUMNS = 1000
FIRST_LINES = 20
"""A header, or a row that shows the format, must come within these."""

_DELIMITERS = ",;\t|"
_BLOCK = 2**16
_LISTS = ("results", "entities", "relations")
_DOCUMENT = re.compile(
    r"\s*\[\s*[{\]]"  # a list of objects
    r"|\s*\{[ \t]*[\r\n]"  # an indented object
    r'|\s*\{[^{}\[\]]*"(results|entities|relations)"\s*:\s*\['  # an object with a list of rows
)


class FileRow(NamedTuple):
    line: int
    fields: dict[str, Any]


class Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


@dataclass
class File:
    """A file to import.

    A file is CSV, JSON Lines, or one JSON document, whatever its name says.

    `warnings` are what its reader has to say about the file as a whole. `left_out` counts what
    the reader did not take, by its reason.
    """

    path: Path
    encoding: str
    limits: Limits
    ignored_columns: Collection[str] = ()
    warnings: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    @cached_property
    def start(self) -> str:
        with self._open() as text:
            return text.read(_BLOCK)

    @cached_property
    def is_document(self) -> bool:
        return _DOCUMENT.match(self.start) is not None

    @property
    def is_json(self) -> bool:
        first = self.start.lstrip().splitlines()[:FIRST_LINES]
        named = self.path.suffix.lower() in (".json", ".jsonl", ".ndjson")
        begins = first[: None if named else 1]
        return self.is_document or any(line.lstrip().startswith("{") for line in begins)

    @property
    def unit(self) -> str:
        """What a row's number counts."""
        return "item" if self.is_document else "line"

    @cached_property
    def size(self) -> int:
        """Its items or lines. Asking refuses a file that is past a limit."""
        self._require_at_most(MAX_FILE_BYTES, "a file")
        if self.is_document:
            count = sum(map(len, self.lists.values()))
        else:
            count = sum(1 for _ in islice(self.lines(), MAX_ROWS + 1))
        if count > MAX_ROWS:
            raise ValidationError(
                f"{self.path.name} has over {MAX_ROWS:,} {self.unit}s, the limit; split it"
            )
        return count

    @cached_property
    def document(self) -> dict[str, Raw] | list[Raw]:
        self._require_at_most(MAX_DOCUMENT_BYTES, "one JSON document")
        with self._open() as file:
            text = file.read().encode()
        try:
            found: dict[str, Raw] | list[Raw] = msgspec.json.decode(
                text, type=dict[str, Raw] | list[Raw]
            )
        except (ValueError, RecursionError) as error:
            byte = re.search(r"\(byte (\d+)\)", str(error))
            line = text.count(b"\n", 0, int(byte[1]) if byte else len(text)) + 1
            raise ValidationError(f"line {line}: not valid JSON ({error})") from None
        return found

    @cached_property
    def lists(self) -> dict[str, list[Raw]]:
        """A document's rows, by the key that they are under."""
        if isinstance(self.document, list):
            return {"": self.document}
        found = {
            name: msgspec.json.decode(raw, type=list[Raw])
            for name, raw in self.document.items()
            if name in _LISTS and bytes(memoryview(raw)[:1]) == b"["
        }
        return found or {"": [Raw(msgspec.json.encode(self.document))]}

    def lines(self) -> Iterator[str]:
        with self._open() as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise ValidationError(
                        f"line {number} is past the limit of {MAX_LINE_CHARACTERS:,} characters"
                    )
                yield line

    def json_rows(self, without: str | None = None) -> Iterator[FileRow | BadRow]:
        """The objects on its lines or in its lists, but for the list named in `without`."""
        if self.is_document:
            texts = (
                str(raw, "utf-8")
                for name, own in self.lists.items()
                if name != without
                for raw in own
            )
        else:
            # Joining files leaves the byte-order mark of each at the start of a line.
            texts = (line.removeprefix("\ufeff") for line in self.lines())
        for number, text in enumerate(texts, 1):
            try:
                if text.strip():
                    yield FileRow(number, from_json(dict[str, Any], text, self.limits))
            except ValidationError as error:
                yield BadRow(number, str(error).removeprefix("body: "))

    def header(self, marks: Collection[str]) -> Header | None:
        """The first line that has all these columns. A title above it is passed over."""
        for number, line in enumerate(islice(self.lines(), FIRST_LINES), 1):
            for delimiter in _DELIMITERS:
                columns = [snake_case(cell) for cell in line[:_BLOCK].split(delimiter)]
                if set(marks) <= set(columns):
                    return Header(number, delimiter, columns)
        return None

    def csv_rows(
        self, required: Collection[str], optional: Collection[str]
    ) -> Iterator[FileRow | BadRow]:
        """Each row's filled cells, by column."""
        header_line, delimiter, columns = self._checked_header(required, optional)
        taken = {*required, *optional} - {snake_case(column) for column in self.ignored_columns}
        body = islice(self.lines(), header_line, None)
        reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
        while True:
            line = header_line + reader.line_num + 1
            try:
                cells = [_as_typed(cell) for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error as error:
                # After a stray quote nobody can tell where rows start, so none is skipped over.
                raise ValidationError(f"line {line}: not valid CSV ({error})") from None
            if not any(cells) or _repeats(cells, columns):
                continue
            filled = {column: cell for column, cell in zip(columns, cells, strict=False) if cell}
            if "" in filled or any(cells[len(columns) :]):
                yield BadRow(
                    line, f"has a cell under no column; quote a value that has a {delimiter!r}"
                )
            else:
                yield FileRow(line, {name: filled[name] for name in filled if name in taken})

    def _checked_header(self, required: Collection[str], optional: Collection[str]) -> Header:
        header = self.header(required)
        if header is None:
            raise ValidationError(
                f"{self.path.name} has no header with the columns {', '.join(required)} "
                f"in its first {FIRST_LINES} lines"
            )
        known = [*required, *optional]
        absent = [column for column in known if column not in header.columns]
        ignored = {"", *map(snake_case, self.ignored_columns)}
        counts = Counter(column for column in header.columns if column not in ignored)
        if len(counts) > MAX_COLUMNS:
            raise ValidationError(f"line {header.line}: over {MAX_COLUMNS} columns, the limit")
        for column, count in counts.items():
            if column in known and count > 1:
                raise ValidationError(f"line {header.line}: the column {column!r} comes twice")
            if column not in known and (meant := _resembled(column, absent)):
                raise ValidationError(
                    f"line {header.line}: unknown column {column!r} looks like {meant!r}; "
                    f"rename it, or give --ignore-column {column!r}"
                )
        if extra := [repr(column[:60]) for column in counts if column not in known]:
            self.warnings.append(
                f"Unknown columns are passed over: {', '.join(extra)}. "
                f"Known are {', '.join(known)}."
            )
        return header

    def _require_at_most(self, limit_bytes: int, what: str) -> None:
        if self.path.stat().st_size > limit_bytes:
            raise ValidationError(
                f"{self.path.name} is over {limit_bytes >> 20:,} MiB, "
                f"the limit for {what}; split it"
            )

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        with (
            decoding(self.path.name, self.encoding),
            self.path.open(encoding=self.encoding, newline="") as text,
        ):
            yield text


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise ValidationError(
            f"{name} is not {encoding.removesuffix('-sig')} text; "
            "save it as UTF-8, or give its --encoding, such as cp1252 or utf-16"
        ) from None


def snake_case(name: str) -> str:
    """`Valid From`, `valid-from` and `validFrom` are all `valid_from`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip().strip('\ufeff"').strip())
    return re.sub(r"[\s-]+", "_", words.lower())


def _resembled(column: str, known: list[str]) -> str | None:
    """One with nearly the same letters or the same first word, as `user_id` is to `user`."""
    first_word = column.partition("_")[0]
    alike = get_close_matches(column, known, n=1, cutoff=0.75)
    alike += [name for name in known if name.partition("_")[0] == first_word]
    return alike[0] if alike else None


def _as_typed(cell: str) -> str:
    """How a line ends, and whether an accent is a character of its own, depend on the system."""
    return normalize("NFC", cell.strip().replace("\r\n", "\n"))


def _repeats(cells: list[str], columns: list[str]) -> bool:
    return len(cells) == len(columns) and all(
        snake_case(cell) == column for cell, column in zip(cells, columns, strict=True)
    )
