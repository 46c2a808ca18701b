"""Memories and links from the log that cognitive-memory's JSONL adapter writes."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ledger.domain.inputs import from_values
from ledger.importers.fields import Options
from ledger.importers.files import File, Row
from ledger.service.imported_memories import ImportedMemory, link_item, memory_item
from ledger.service.imports import BadRow, Item
from ledger.wire.common import Fraction, Json, Position, Text
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

_SYSTEM = "cognitive-memory"

# From 1973 on, so that a time in seconds is refused and does not land in January 1970.
_Millis = Annotated[float, Meta(ge=10**11, le=10**14)]
_Category = Literal["episodic", "semantic", "procedural", "core"]


class _Memory(Struct, rename="camel"):
    """Later versions say `category` for `memoryType`."""

    id: Text
    content: Text
    created_at: _Millis
    user_id: str | int | None = None
    memory_type: _Category | None = None
    category: _Category | None = None
    importance: Fraction | None = None
    stability: Fraction | None = None
    access_count: Position | None = None
    last_accessed: _Millis | None = None
    metadata: dict[str, Json] | None = None
    is_superseded: bool | None = None
    is_stub: bool | None = None


class _Meta(Struct, tag="meta"):
    version: Literal[1] = 1


class _Stored(Struct, tag="memory"):
    memory: _Memory


class _Deleted(Struct, tag="memory_delete"):
    id: Text


class _Linked(Struct, tag="link"):
    a: Text
    b: Text
    strength: Fraction


class _Unlinked(Struct, tag="link_delete"):
    a: Text
    b: Text


_Line = _Meta | _Stored | _Deleted | _Linked | _Unlinked


class _Store(Struct):
    """What the log comes to: the last word on each memory and each pair, with its line."""

    memories: dict[str, tuple[int, _Memory]] = field(default_factory=dict)
    links: dict[tuple[str, ...], tuple[int, float]] = field(default_factory=dict)

    def apply(self, row: Row) -> None:
        line: _Line = from_values(_Line, row.fields)  # type: ignore[arg-type]
        match line:
            case _Stored(memory):
                self.memories[memory.id] = row.line, memory
            case _Deleted(memory_id):
                self.memories.pop(memory_id, None)
            case _Linked(a, b, strength):
                self.links[min(a, b), max(a, b)] = row.line, strength
            case _Unlinked(a, b):
                self.links.pop((min(a, b), max(a, b)), None)


def read(file: File, options: Options) -> Iterator[Item | BadRow]:
    _warn_of_older_logs(file)
    store = _Store()
    for row in file.json_rows():
        try:
            if isinstance(row, Row):
                store.apply(row)
            else:
                yield row
        except ValidationError as error:
            yield BadRow(row.line, str(error))
    items: dict[str, Item] = {}
    replaced = 0
    for memory_id in list(store.memories):
        line, memory = store.memories.pop(memory_id)
        if memory.is_superseded or memory.is_stub:
            replaced += 1
        else:
            items[memory_id] = memory_item(line, _SYSTEM, memory_id, _memory(memory, options))
            yield items[memory_id]
    if replaced:
        file.warnings.append(f"Superseded memories and stubs were left out: {replaced}.")
    loose = 0
    for (a, b), (line, strength) in store.links.items():
        if a != b and a in items and b in items:
            yield link_item(line, items[a], items[b], strength)
        else:
            loose += 1
    if loose:
        file.warnings.append(f"Links without a memory at each end were left out: {loose}.")


def _memory(given: _Memory, options: Options) -> ImportedMemory:
    category = given.category or given.memory_type or "semantic"
    return ImportedMemory(
        content=given.content,
        memory_type="semantic" if category == "core" else category,
        pinned=category == "core",
        importance=given.importance,
        stability=given.stability,
        occurred_at=_time(given.created_at),
        access_count=given.access_count or 0,
        last_accessed_at=None if given.last_accessed is None else _time(given.last_accessed),
        metadata=(given.metadata or {}) | {_SYSTEM: {"id": given.id}},
        **options.owned({"user_id": given.user_id}),
    )


def _time(millis: float) -> Time:
    return Time.from_micros(round(millis * 1000))


def _warn_of_older_logs(file: File) -> None:
    """The adapter sets a long log aside as NAME.TIME.N, and starts an empty one."""
    older = re.compile(re.escape(file.path.name) + r"(\.[0-9]+){1,2}")
    if names := sorted(one.name for one in file.path.parent.glob("*") if older.fullmatch(one.name)):
        file.warnings.append(
            f"Older parts of this log were not read: {', '.join(names)}. "
            "Join them and this file, oldest first, and import the result."
        )
