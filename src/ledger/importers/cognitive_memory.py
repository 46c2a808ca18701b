"""Memories and links from the log that cognitive-memory's JSONL adapter writes."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ledger.domain.core.inputs import from_values
from ledger.domain.core.scope import Owner
from ledger.importers.fields import Options
from ledger.importers.files import File, FileRow
from ledger.service.importing.imported_memories import (
    ImportedMemory,
    ending_item,
    expiry_at,
    link_item,
    memory_item,
)
from ledger.service.importing.imports import BadRow, ImportItem
from ledger.wire.common import Fraction, Json, Position, Text
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

_SYSTEM = "cognitive-memory"

# From 1973 on, so that a time in seconds is refused and does not land in January 1970.
_Millis = Annotated[float, Meta(ge=10**11, le=10**14)]
_Category = Literal["episodic", "semantic", "procedural", "core"]
_User = str | int | None


class _Memory(Struct, rename="camel"):
    """One memory of the file. Later versions say `category` for `memoryType`."""

    id: Text
    content: Text
    created_at: _Millis
    user_id: _User = None
    memory_type: _Category | None = None
    category: _Category | None = None
    importance: Fraction | None = None
    stability: Fraction | None = None
    access_count: Position | None = None
    last_accessed: _Millis | None = None
    metadata: dict[str, Json] | None = None
    is_superseded: bool | None = None
    is_stub: bool | None = None
    superseded_by: str | None = None
    contradicted_by: str | None = None
    updated_at: _Millis | None = None
    valid_until: Annotated[float, Meta(ge=10**11)] | None = None
    ttl_seconds: float | None = None

    @property
    def is_replaced(self) -> bool:
        return any((self.is_superseded, self.is_stub, self.superseded_by, self.contradicted_by))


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
    """What the log comes to: the last word on each memory and each pair, with its line.

    `gone` has each memory that a user no longer has, and `strays` the deletions of unknown ones.
    """

    memories: dict[str, tuple[int, _Memory]] = field(default_factory=dict)
    links: dict[tuple[str, ...], tuple[int, float]] = field(default_factory=dict)
    gone: dict[tuple[str, _User], int] = field(default_factory=dict)
    strays: dict[str, int] = field(default_factory=dict)
    unlinked: set[tuple[str, ...]] = field(default_factory=set)

    def apply(self, row: FileRow) -> None:
        line: _Line = from_values(_Line, row.fields)  # type: ignore[arg-type]
        match line:
            case _Stored(memory):
                if memory.id in self.memories:
                    self.gone[memory.id, self.memories[memory.id][1].user_id] = row.line
                self.gone.pop((memory.id, memory.user_id), None)
                self.strays.pop(memory.id, None)
                self.memories[memory.id] = row.line, memory
            case _Deleted(memory_id) if memory_id in self.memories:
                self.gone[memory_id, self.memories.pop(memory_id)[1].user_id] = row.line
            case _Deleted(memory_id):
                self.strays[memory_id] = row.line
            case _Linked(a, b, strength):
                self.links[min(a, b), max(a, b)] = row.line, strength
            case _Unlinked(a, b):
                self.links.pop((min(a, b), max(a, b)), None)
                self.unlinked.add((min(a, b), max(a, b)))


def read(file: File, options: Options) -> Iterator[ImportItem | BadRow]:
    _warn_of_older_logs(file)
    store = _Store()
    for row in file.json_rows():
        try:
            if isinstance(row, FileRow):
                store.apply(row)
            else:
                yield row
        except ValidationError as error:
            yield BadRow(row.line, str(error))
    items: dict[str, ImportItem] = {}
    replaced = 0
    for memory_id in list(store.memories):
        line, memory = store.memories.pop(memory_id)
        if memory.is_replaced:
            replaced += 1
            store.gone[memory_id, memory.user_id] = line
        else:
            items[memory_id] = memory_item(line, memory_id, _memory(memory, options))
            yield items[memory_id]
    if replaced:
        file.warnings.append(f"Superseded or contradicted memories, and stubs: {replaced}.")
    yield from _endings(file, store, items, options)
    for (a, b), (line, strength) in store.links.items():
        if a != b and a in items and b in items:
            yield link_item(line, items[a], items[b], strength)
        else:
            file.left_out["links without a memory at each end"] += 1
    if cut := sum(all(end in items for end in pair) for pair in store.unlinked - set(store.links)):
        file.warnings.append(f"Deleted links stay if an earlier import brought them: {cut}.")


def _endings(
    file: File, store: _Store, items: dict[str, ImportItem], options: Options
) -> Iterator[ImportItem]:
    known = {memory_id for memory_id, _user in store.gone}
    strays = {(one, None): line for one, line in store.strays.items() if one not in known}
    if strays:
        file.warnings.append(
            f"Deletions of memories that the file does not hold: {len(strays)}. They name no user, "
            "so they reach only the memories of --user. Join the older logs to reach all."
        )
    for (memory_id, user_id), line in (store.gone | strays).items():
        ending = ending_item(line, _SYSTEM, memory_id, Owner(**options.owned({"user_id": user_id})))
        # With --user, no user and that user are the same owner.
        if memory_id not in items or items[memory_id].refers_to != ending.refers_to:
            yield ending


def _memory(given: _Memory, options: Options) -> ImportedMemory:
    category = given.category or given.memory_type or "semantic"
    origin = {"id": given.id}
    if given.updated_at is not None:
        origin["updated_at"] = _time(given.updated_at).text
    return ImportedMemory(
        system=_SYSTEM,
        expires_at=_expiry(given),
        content=given.content,
        memory_type="semantic" if category == "core" else category,
        pinned=category == "core",
        importance=given.importance,
        stability=given.stability,
        occurred_at=_time(given.created_at),
        access_count=given.access_count or 0,
        last_accessed_at=None if given.last_accessed is None else _time(given.last_accessed),
        metadata=(given.metadata or {}) | {_SYSTEM: origin},
        **options.owned({"user_id": given.user_id}),
    )


def _expiry(given: _Memory) -> Time | None:
    ends = [] if given.valid_until is None else [given.valid_until]
    if given.ttl_seconds is not None:
        ends.append(given.created_at + 1000 * given.ttl_seconds)
    return expiry_at(1000 * min(ends)) if ends else None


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
