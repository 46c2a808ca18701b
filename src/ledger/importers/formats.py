"""The formats that `ledger import` reads, and how each is told from the others."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ledger.importers import (
    beliefs,
    chatgpt,
    chats,
    claude,
    cognitive_memory,
    decisions,
    mcp_memory,
    mem0,
)
from ledger.importers.fields import Options
from ledger.importers.files import FIRST_LINES, File, FileRow
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.errors import ValidationError

READERS: dict[str, Callable[[File, Options], Iterator[ImportItem | BadRow]]] = {
    "beliefs": beliefs.read,
    "decisions": decisions.read,
    "mem0": mem0.read,
    "mcp-memory": mcp_memory.read,
    "cognitive-memory": cognitive_memory.read,
}
CHATS: dict[str, chats.ChatReader] = {"chatgpt": chatgpt.read, "claude": claude.read}

EXPORT = "export"
"""The ledger's own format, which is imported as a log and not as rows."""

DOCUMENTS = "documents"
"""A folder of Markdown and text files."""

_HEAD_BYTES = 2**20
_EXPORT_FORMAT = re.compile(rb'"format"\s*:\s*"cognition-ledger/')
_CHAT_KEY = re.compile(r'"(mapping|chat_messages)"\s*:')
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_COLUMNS = {"beliefs": ("subject", "predicate"), "decisions": ("question", "choice")}
_KEYS = [
    *_COLUMNS.items(),
    ("mcp-memory", ("entityType",)),
    ("mcp-memory", ("relationType",)),
    ("mem0", ("id", "memory")),
]
_LOG_TYPES = ("meta", "memory", "memory_delete", "link", "link_delete")


def recognise(file: File) -> str:
    name = file.path.name
    if file.path.is_file() and _is_export(file.path):
        return EXPORT
    if file.path.is_dir() and not chats.is_unpacked(file.path):
        return DOCUMENTS
    if file.path.suffix.lower() in _WORKBOOKS:
        raise ValidationError(f"{name} is a workbook; save the sheet as CSV in UTF-8")
    if file.path.is_dir() or chats.is_zip(file.path):
        if found := _chat_format(file):
            return found
        raise ValidationError(f"the conversations in {name} are neither ChatGPT's nor Claude's")
    if file.is_json and _CHAT_KEY.search(file.start):
        # Another format's rows can have such a key within a value, and bad lines among them.
        with suppress(ValidationError):
            if found := _chat_format(file):
                return found
    if not file.start.strip():
        raise ValidationError(f"{name} is empty")
    if not file.is_json:
        for format_, columns in _COLUMNS.items():
            if file.header(columns):
                return format_
        raise ValidationError(
            f"{name} is not JSON, and has no header in its first {FIRST_LINES} lines for beliefs "
            "(subject, predicate, value) or decisions (id, question, choice, confidence)"
        )
    rows = list(islice(file.json_rows(), FIRST_LINES))
    for row in rows:
        if isinstance(row, FileRow) and (found := _format_of(row.fields)):
            return found
    if not rows:
        raise ValidationError(f"{name} has no rows")
    first = rows[0]
    why = first.cause if isinstance(first, BadRow) else f"has the keys {[*first.fields]!s:.200}"
    raise ValidationError(
        f"{name} is in none of the formats {', '.join([*READERS, *CHATS])} and {EXPORT}; "
        f"{file.unit} {first.line}: {why}"
    )


def _chat_format(file: File) -> str | None:
    for fields in islice(chats.ChatExport(file.path, file.encoding).conversations(), FIRST_LINES):
        for name, fits in (("chatgpt", chatgpt.fits), ("claude", claude.fits)):
            if isinstance(fields, dict) and fits(fields) and not _format_of(fields):
                return name
    return None


def _format_of(fields: dict[str, Any]) -> str | None:
    by_keys = next((name for name, keys in _KEYS if fields.keys() >= set(keys)), None)
    return by_keys or ("cognitive-memory" if fields.get("type") in _LOG_TYPES else None)


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.readline(_HEAD_BYTES)
    # A row of beliefs can have such text only within its value.
    return _EXPORT_FORMAT.search(start) is not None and b'"predicate"' not in start
