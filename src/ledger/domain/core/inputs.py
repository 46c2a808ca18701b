"""Reading a caller's input, and holding it to the limits."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, Struct, inspect

from ledger.domain.core.input_errors import in_plain_words
from ledger.wire.codec import decode_time, decoder, encode
from ledger.wire.errors import LedgerError, MalformedError, ValidationError

T = TypeVar("T")

_CONTAINERS_PER_ITEM = 1000
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_MOST_VALUES_SEARCHED = 100_000
_SURROGATE = re.compile("[\ud800-\udfff]")


class Limits(Struct, frozen=True):
    batch_items: int = 1000
    text_bytes: int = 64 * 1024
    name_bytes: int = 512
    nesting: int = 32


def from_json(shape: type[T], data: bytes | str, limits: Limits) -> T:
    """Read a JSON body. The result still has to pass `check`."""
    if len(data) > (most := _CONTAINERS_PER_ITEM * max(limits.batch_items, 1000)):
        _check_containers(data if isinstance(data, bytes) else data.encode(errors="replace"), most)
    try:
        try:
            value: T = decoder(shape).decode(data)  # type: ignore[arg-type]
        except msgspec.ValidationError as error:
            # Reading stopped at a bad field, and the JSON may be broken further on.
            decoder(msgspec.Raw).decode(data)
            raise _invalid(error, shape) from None
    except (ValueError, RecursionError) as error:
        raise _unreadable(data, error, limits) from None
    return value


def from_values(shape: type[T], values: object, *, from_text: bool = False) -> T:
    """Read Python values, or with `from_text` the strings of a query or a CSV row."""
    try:
        return msgspec.convert(values, shape, strict=not from_text, dec_hook=decode_time)
    except msgspec.ValidationError as error:
        raise _invalid(error, shape) from None
    except UnicodeError:
        raise ValidationError("a field contains a lone surrogate") from None


def _check_containers(data: bytes, most: int) -> None:
    """Before parsing, which would turn every two brackets into nearly a hundred bytes."""

    def count(text: bytes) -> int:
        return text.count(b"[") + text.count(b"{")

    if count(data) > most and count(_STRING.sub(b"", data)) > most:
        raise ValidationError(f"has more than {most} lists and objects", field="body")


def _invalid(error: msgspec.ValidationError, shape: object) -> ValidationError:
    cause, found, path = str(error).rpartition(" - at `$")
    if not found:
        cause, path = path, ""
    field = path.strip(".`")
    return ValidationError(in_plain_words(cause, shape, field)[:300], field=field or None)


def _unreadable(data: bytes | str, error: Exception, limits: Limits) -> ValidationError:
    """msgspec stops at half an emoji or NaN without naming the field; `json` reads on."""
    commas = data.count(b",") if isinstance(data, bytes) else data.count(",")
    try:
        # A walk over millions of values would hold up the server for seconds.
        if commas <= _MOST_VALUES_SEARCHED:
            _check_tree(json.loads(data), limits.nesting + 3, limits)
    except ValidationError as found:
        return found
    except RecursionError:
        return ValidationError(f"nested more than {limits.nesting} deep", field="body")
    except ValueError:
        pass
    return MalformedError(f"not valid JSON ({error})", field="body")


def check(value: Struct, limits: Limits) -> None:
    """Refuse what is past a limit or cannot be stored, and bring names into NFC."""
    given = msgspec.structs.astuple(value)
    for place, attribute, field, rule in _rules(type(value)):
        one = given[place]
        if one is None or one is UNSET:
            continue
        try:
            checked = rule(one, limits)
        except LedgerError as error:
            raise error.within(field) from None
        if checked is not one:
            setattr(value, attribute, checked)


def check_name(name: str, limits: Limits) -> str:
    if name.isascii() and 0 < len(name) <= limits.name_bytes and "\0" not in name:
        return name
    if not name:
        raise ValidationError("must not be empty")
    if not name.isascii() and len(name) <= 4 * limits.name_bytes:
        name = unicodedata.normalize("NFC", name)
    _check_string(name, limits.name_bytes)
    return name


def check_header(field: str, name: str, limits: Limits) -> str:
    """A name that travels outside the body, such as a scope or an idempotency key."""
    try:
        return check_name(name, limits)
    except LedgerError as error:
        raise error.within(field) from None


_Rule = Callable[[Any, Limits], object]


@cache
def _rules(shape: type[Struct]) -> tuple[tuple[int, str, str, _Rule], ...]:
    described = inspect.type_info(shape)
    assert isinstance(described, inspect.StructType)
    return tuple(
        (place, field.name, field.encode_name, rule)
        for place, field in enumerate(described.fields)
        if (rule := _rule(field.type))
    )


def _rule(shape: inspect.Type) -> _Rule | None:
    match shape:
        case inspect.Metadata(extra={"name": True}):
            return check_name
        case inspect.Metadata(type=inner, extra={"any_length": True}):
            return partial(_check_within, _rule(inner), {"text_bytes": sys.maxsize})
        case inspect.Metadata(type=inner, extra={"most": most}):
            return partial(_check_within, _rule(inner), {"batch_items": most})
        case inspect.Metadata(type=inner):
            return _rule(inner)
        case inspect.UnionType(types=options):
            rules = {rule for option in options if (rule := _rule(option))}
            return _check_json if len(rules) > 1 else next(iter(rules), None)
        case inspect.ListType(item_type=item):
            return partial(_check_list, _rule(item))
        case inspect.StructType():
            return _check_struct
        case inspect.AnyType() | inspect.DictType() | inspect.StrType() | inspect.FloatType():
            return _check_json
    return None


def _check_within(rule: _Rule | None, own: dict[str, int], value: object, limits: Limits) -> object:
    """A field with limits of its own."""
    return rule(value, msgspec.structs.replace(limits, **own)) if rule else value


def _check_struct(value: Struct, limits: Limits) -> Struct:
    check(value, limits)
    return value


def _check_list(rule: _Rule | None, items: list[object], limits: Limits) -> list[object]:
    if len(items) > limits.batch_items:
        raise ValidationError(f"has {len(items)} items; the limit is {limits.batch_items}")
    for index, item in enumerate(items if rule else ()):
        try:
            items[index] = rule(item, limits)  # type: ignore[misc]
        except LedgerError as error:
            raise error.within(f"[{index}]") from None
    return items


def _check_json(value: object, limits: Limits) -> object:
    if isinstance(value, str):
        _check_string(value, limits.text_bytes)
        return value
    if type(value) is float and math.isfinite(value):
        return value
    if isinstance(value, dict | list):
        # Size first, so that the slow walk below never sees a large value.
        try:
            size = len(encode(value))
        except (AttributeError, TypeError, ValueError, RecursionError):
            size = 0  # The walk names the part that cannot be encoded.
        if size > limits.text_bytes:
            raise ValidationError(f"longer than the limit of {limits.text_bytes} bytes")
    _check_tree(value, limits.nesting, limits)
    return value


def _check_tree(value: object, depth_left: int, limits: Limits) -> None:
    if isinstance(value, str):
        _check_string(value, limits.text_bytes)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise ValidationError("must be a finite number")
    elif isinstance(value, dict | list | tuple):
        if depth_left == 0:
            raise ValidationError(f"nested more than {limits.nesting} deep")
        is_object = isinstance(value, dict)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            try:
                if is_object:
                    if not isinstance(key, str):
                        raise ValidationError("a key must be a string")
                    _check_string(key, limits.text_bytes)
                _check_tree(item, depth_left - 1, limits)
            except LedgerError as error:
                step = ascii(str(key)[:64])[1:-1] if is_object else f"[{key}]"
                raise error.within(step) from None
    elif value is not None and not isinstance(value, int):
        raise ValidationError(f"a {type(value).__name__} is not JSON")


def _check_string(text: str, limit_bytes: int) -> None:
    size = len(text)
    if size <= limit_bytes and not text.isascii():
        if _SURROGATE.search(text):
            raise ValidationError("contains a lone surrogate")
        size = len(text.encode())
    if size > limit_bytes:
        raise ValidationError(f"longer than the limit of {limit_bytes} bytes")
    if "\0" in text:
        raise ValidationError("contains the NUL character")
