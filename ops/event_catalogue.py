"""The catalogue of events, as classes for the SDK and OpenAPI, and as a page of the manual.

Both follow from the newest version of each stored class. `ops.generate_sdk` writes them.
"""

import json
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from msgspec import NODEFAULT, UNSET, Struct, UnsetType
from msgspec.structs import FieldInfo, fields

from ledger.domain.core.events import Event
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import catalog_of
from ledger.wire.time import Time
from ops.event_meanings import MEANINGS

_PLAIN = {Time: "Time", NoneType: "None", UnsetType: "UnsetType", Any: "Json", ...: "..."}
_IN_JSON = {
    Time: "time",
    NoneType: "null",
    Any: "JSON",
    str: "text",
    int: "integer",
    float: "number",
    bool: "boolean",
}
_PAGE = """\
<!-- Written by `python -m ops.generate_sdk`. Edit the events, or ops/event_meanings.py. -->
# Events

This page lists every type of event in the log. To read them, see
[subscriptions](../guides/subscriptions.md).

An event's `body` is a string of JSON, because those exact bytes are hashed. In the SDKs, `data` is
that body, parsed and typed. Its class is named under each heading, and is in `ledger.events` in
Python. In OpenAPI, the schema `EventBodies` has the same.

A body leaves out each field that has its default, and the SDKs fill it in. An older `version` of a
type lacks some of the fields that have a default. A later release may add types and fields.
Where the default is "absent", a field that is left out is `msgspec.UNSET` in Python, and
`undefined` in TypeScript.

Every body has these fields. `id` and `owner` are those of the record that the event is about, and
`actor` says who caused the event.

"""


def newest() -> dict[str, type[Event]]:
    """By type. A later version takes the place of an earlier one."""
    events = {name: event for (name, _), event in sorted(catalog_of(CAPABILITIES).events.items())}
    if unexplained := sorted(events.keys() ^ MEANINGS.keys()):
        sys.exit(f"ops/event_meanings.py must have a line for each type of event: {unexplained}")
    return events


def module() -> str:
    events = newest()
    parts = _parts([Event, *events.values()])
    lines = [
        '"""The body of each type of event. It is public, as `ledger.events`."""',
        "from typing import Literal",
        "from msgspec import UNSET, Struct, UnsetType, field",
        "from ledger.wire.common import Json",
        "from ledger.wire.time import Time",
        *(f"from {part.__module__} import {part.__name__}" for part in parts if _is_wire(part)),
    ]
    for part in parts:
        if not _is_wire(part):
            lines += _class(part.__name__, "Struct", "Part of an event's body.", fields(part))
    lines += _class("EventBody", "Struct", "What the body of every event has.", fields(Event))
    for name, event in events.items():
        lines += _class(event.__name__, "EventBody", f"`{name}`: {MEANINGS[name]}", _own(event))
    by_type = "".join(f'"{name}": {event.__name__},' for name, event in events.items())
    return "\n".join([*lines, f"BY_TYPE: dict[str, type[EventBody]] = {{{by_type}}}"])


def page() -> str:
    events = newest()
    text = _PAGE + _table(fields(Event))
    for family, names in groupby(events, key=lambda name: name.partition(".")[0]):
        text += f"\n## `{family}.*`\n"
        for name in names:
            event = events[name]
            starts = " It starts a record." if event.STARTS_RECORD else ""
            text += f"\n### `{name}`\n\n`{event.__name__}`, version {event.VERSION}. "
            text += f"{MEANINGS[name]}{starts}\n"
            text += f"\n{_table(_own(event))}" if _own(event) else ""
    text += "\n## Parts of bodies\n"
    for part in _parts([Event, *events.values()]):
        text += f"\n### `{part.__name__}`\n\n{_table(fields(part))}"
    return text


def _own(event: type[Event]) -> tuple[FieldInfo, ...]:
    return tuple(field for field in fields(event) if field.name not in Event.__struct_fields__)


def _is_struct(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Struct)


def _is_wire(part: type[Struct]) -> bool:
    return part.__module__.startswith("ledger.wire.")


def _parts(shapes: list[type[Struct]]) -> list[type[Struct]]:
    """The structs within these, each after those that it holds."""

    def within(kind: Any) -> Iterator[type[Struct]]:
        inner = [field.type for field in fields(kind)] if _is_struct(kind) else get_args(kind)
        for part in inner:
            yield from within(part)
            if _is_struct(part):
                yield part

    return list(dict.fromkeys(part for shape in shapes for part in within(shape)))


def _class(name: str, base: str, meaning: str, own: tuple[FieldInfo, ...]) -> list[str]:
    docstring = textwrap.fill(f'"""{meaning}"""', 96, subsequent_indent="    ")
    lines = [f"class {name}({base}, frozen=True, kw_only=True):", f"    {docstring}"]
    return lines + [f"    {field.name}: {_in_python(field.type)}{_default(field)}" for field in own]


def _default(field: FieldInfo) -> str:
    options = [f'name="{field.encode_name}"'] if field.encode_name != field.name else []
    if field.default_factory is not NODEFAULT:
        options.append(f"default_factory={field.default_factory.__name__}")
    elif field.default is not NODEFAULT:
        value = f"{field.type.__name__}()" if _is_struct(field.type) else repr(field.default)
        if not options:
            return f" = {value}"
        options.append(f"default={value}")
    return f" = field({', '.join(options)})" if options else ""


def _in_python(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _in_python(parts[0])
    if origin in (Union, UnionType):
        return " | ".join(sorted(map(_in_python, parts), key=lambda option: option == "None"))
    if origin is Literal:
        return f"Literal{list(parts)}"
    if origin is not None:
        return f"{origin.__name__}[{', '.join(map(_in_python, parts))}]"
    return _PLAIN.get(kind) or str(kind.__name__)


def _table(own: tuple[FieldInfo, ...]) -> str:
    rows = (f"| `{f.encode_name}` | {_in_words(f.type)} | {_if_absent(f)} |\n" for f in own)
    return f"| Field | Type | Default |\n|---|---|---|\n{''.join(rows)}"


def _if_absent(field: FieldInfo) -> str:
    if field.required:
        return ""
    if field.default is UNSET:
        return "absent"
    value = field.default_factory() if field.default is NODEFAULT else field.default
    return f"`{json.dumps({} if isinstance(value, Struct) else value)}`"


def _in_words(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _in_words(parts[0])
    if origin in (Union, UnionType):
        return " or ".join(_in_words(part) for part in parts if part is not UnsetType)
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in parts)
    if origin is dict:
        return "object"
    if origin is list or parts[1:] == (...,):
        return f"list of {_in_words(parts[0])}"
    if origin is tuple:
        return f"[{', '.join(map(_in_words, parts))}]"
    return _IN_JSON.get(kind) or f"[`{kind.__name__}`](#{kind.__name__.lower()})"
