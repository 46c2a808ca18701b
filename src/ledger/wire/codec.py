"""JSON in and out, for wire types, event bodies and stored states alike."""

from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from ledger.wire.time import Time, parse

T = TypeVar("T")

# Time is the only type here that msgspec does not know.
encode = msgspec.json.Encoder(enc_hook=attrgetter("text")).encode


def decode_time(_type: type, value: object) -> Time:
    return parse(value) if type(value) is str else Time.of(value)


@cache
def decoder(shape: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(shape, dec_hook=decode_time)


def decode(shape: type[T], data: bytes | str) -> T:
    """Read JSON that the ledger wrote. For a caller's JSON, see `ledger.domain.core.inputs`."""
    value: T = decoder(shape).decode(data)  # type: ignore[arg-type]
    return value


def decode_leniently(shape: type[T], data: bytes | str) -> T:
    """Read JSON that a newer release may have written."""
    try:
        return decode(shape, data)
    except msgspec.ValidationError:
        value: T = _leniently(inspect.type_info(shape), msgspec.json.decode(data))
        return value


def _leniently(shape: inspect.Type, value: Any) -> Any:
    """Unknown fields are dropped, and an unknown status or kind stays the text that it is."""
    match shape:
        case inspect.Metadata(type=inner):
            return _leniently(inner, value)
        case inspect.UnionType(types=options):
            others = [one for one in options if not isinstance(one, inspect.NoneType)]
            return value if value is None or len(others) > 1 else _leniently(others[0], value)
        case inspect.StructType(cls=kind, fields=fields):
            known = [field for field in fields if field.encode_name in value]
            return kind(**{f.name: _leniently(f.type, value[f.encode_name]) for f in known})
        case inspect.ListType(item_type=item):
            return [_leniently(item, one) for one in value]
        case inspect.VarTupleType(item_type=item):
            return tuple(_leniently(item, one) for one in value)
        case inspect.DictType(value_type=item):
            return {key: _leniently(item, one) for key, one in dict(value).items()}
        case inspect.CustomType():
            return Time.of(value)
    return value
