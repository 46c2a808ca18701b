"""Memories from what mem0's `get_all` returns."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from msgspec import Struct

from ledger.domain.core.inputs import from_values
from ledger.importers.fields import Options, items_of
from ledger.importers.files import File, FileRow, snake_case
from ledger.service.importing.imported_memories import ImportedMemory, expiry_at, memory_item
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.common import Json, Text
from ledger.wire.errors import ValidationError
from ledger.wire.time import DAY, Time

_PAGE_SIZES = (20, 100, 1000)
_NOT_KEPT = (
    "hash",
    "score",
    "embedding",
    "memory",
    "metadata",
    "created_at",
    "user_id",
    "agent_id",
)

# Its JavaScript library writes `createdAt` where the Python one writes `created_at`.
_key = lru_cache(maxsize=256)(snake_case)


class _Memory(Struct):
    id: Text | int
    memory: Text
    metadata: dict[str, Json] | None = None
    run_id: str | int | None = None
    categories: list[str] | None = None


def read(file: File, options: Options) -> Iterator[ImportItem | BadRow]:
    _warn(file)
    return items_of(file, file.json_rows(without="relations"), lambda row: [_item(row, options)])


def _item(row: FileRow, options: Options) -> ImportItem:
    fields = options.owned({_key(name): value for name, value in row.fields.items()})
    given = from_values(_Memory, fields)
    metadata = given.metadata or {}
    rest = {k: value for k, value in fields.items() if k not in _NOT_KEPT and value is not None}
    is_procedure = metadata.get("memory_type") == "procedural_memory"
    created = options.time(fields.get("created_at"), "created_at")
    memory = {
        "system": "mem0",
        "content": given.memory,
        "expires_at": _expiry(fields, metadata, options),
        "memory_type": "procedural" if is_procedure else "semantic",
        # Its offset is that of mem0's own clock, wherever the user is.
        "occurred_at": created and Time.from_micros(created.micros),
        "user_id": fields.get("user_id"),
        "agent_id": fields.get("agent_id"),
        "thread": None if given.run_id in (None, "") else str(given.run_id),
        "tags": given.categories or [],
        "metadata": metadata | {"mem0": rest},
    }
    return memory_item(row.line, str(given.id), from_values(ImportedMemory, memory))


def _expiry(fields: dict[str, Any], metadata: dict[str, Json], options: Options) -> Time | None:
    """A date holds through its day, in UTC."""
    name = "expiration_date"
    given = fields.get(name) or metadata.get(name)
    time = options.time(fields.get(name), name)
    if time is None:
        # Older versions return it among the metadata, where it may also be anything else.
        with suppress(ValidationError):
            time = options.time(given, name)
    return time and expiry_at(time.micros + (0 if ":" in str(given) else DAY))


def _warn(file: File) -> None:
    if not file.is_document:
        return
    count = len(file.lists.get("results", file.lists.get("", ())))
    following = file.document.get("next") if isinstance(file.document, dict) else None
    if following is not None and bytes(following) != b"null":
        file.warnings.append("This is one page of several. Import the others too.")
    elif count in _PAGE_SIZES:
        file.warnings.append(
            f"The file has exactly {count:,} memories, so mem0 may have cut the list short. "
            "Call get_all with a higher top_k (limit, in older versions)."
        )
    file.left_out["graph relations, which name no owner"] += len(file.lists.get("relations", ()))
