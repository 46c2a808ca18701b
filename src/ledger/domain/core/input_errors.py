"""What msgspec says of a bad input, in words for someone who has not seen its types."""

import re
from collections.abc import Iterator
from typing import get_args

from msgspec import inspect

from ledger.wire.common import Id
from ledger.wire.context import MOST_DIGESTS, TurnDigests
from ledger.wire.decisions import TraceId
from ledger.wire.merges import BodyHash

_KINDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}
_GIVEN_KINDS = _KINDS | {"int": "a number", "float": "a decimal number", "bool": "a boolean"}
_BOUNDS = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}
_PATTERNS = {
    repr(get_args(shape)[1].pattern): words
    for shape, words in (
        (Id, "an id: up to 128 letters, digits and . _ : - that start with a letter or digit"),
        (TraceId, "32 characters, each 0 to 9 or a to f"),
        (BodyHash, "64 characters, each 0 to 9 or a to f"),
        (TurnDigests, f"up to {MOST_DIGESTS} digests of 8 hex digits, joined with -"),
    )
}
_EXPECTED = re.compile(r"Expected `([^`]+)`(.*)", re.DOTALL)


def in_plain_words(cause: str, shape: object, field: str) -> str:
    """`cause` is about that field of `shape`, as in `items[3].source`."""
    if match := _EXPECTED.fullmatch(cause):
        return _expectation(match[1], match[2].split())
    if (given := cause.removeprefix("Invalid enum value ")) != cause:
        names = re.findall(r"[a-z_]\w*", field)
        return f"must be one of {', '.join(_choices(inspect.type_info(shape), names))}, not {given}"
    cause = cause.replace("Object missing", "missing the", 1).removeprefix("Object contains ")
    return cause[0].lower() + cause[1:]


def _expectation(kinds: str, words: list[str]) -> str:
    wanted = " or ".join(_KINDS.get(kind, kind) for kind in kinds.split(" | ") if kind != "null")
    match words:
        case [",", "got", given]:
            kind = given.strip("`")
            return f"must be {wanted}, not {_GIVEN_KINDS.get(kind, kind)}"
        case ["of", "length", ">=", "1"]:
            return "must not be empty"
        case ["of", "length", sign, size]:
            unit = "characters" if kinds == "str" else "items"
            return f"must have {_BOUNDS[sign]} {size} {unit}"
        case ["matching", "regex", pattern]:
            return f"must be {_PATTERNS[pattern]}"
        case [sign, bound] if sign in _BOUNDS:
            return f"must be {_BOUNDS[sign]} {bound.removesuffix('.0')}"
    return " ".join(["must be", wanted, *words])


def _choices(shape: inspect.Type, names: list[str]) -> Iterator[str]:
    match shape:
        case inspect.LiteralType(values=values):
            yield from map(str, values)
        case (
            inspect.Metadata(type=inner)
            | inspect.CollectionType(item_type=inner)
            | inspect.DictType(value_type=inner)
        ):
            yield from _choices(inner, names)
        case inspect.UnionType(types=options):
            for option in options:
                yield from _choices(option, names)
        case inspect.StructType(fields=fields):
            for field in fields:
                if [field.encode_name] == names[:1]:
                    yield from _choices(field.type, names[1:])
