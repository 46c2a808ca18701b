"""From a reply to typed values, also where a newer server says more than this client knows."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct, inspect

from ledger.wire.codec import decode
from ledger.wire.common import Record
from ledger.wire.context import Context
from ledger.wire.errors import ServerError
from ledger.wire.time import Time

T = TypeVar("T")


class Response(NamedTuple):
    body: bytes
    position: int | None
    request_id: str | None
    time: str | None = None


def value_of(shape: type[T], response: Response) -> T:
    value: Any = response.body
    try:
        if shape is not bytes:
            try:
                value = decode(shape, response.body)
            except msgspec.ValidationError:
                value = _leniently(inspect.type_info(shape), msgspec.json.decode(response.body))
    except (ValueError, TypeError):
        error = ServerError("the endpoint's reply is not a ledger's")
        error.request_id = response.request_id
        raise error from None
    return value  # type: ignore[no-any-return]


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


def ids_in(value: object) -> Iterator[str]:
    """Of the records that a reply shows."""
    if isinstance(value, Record):
        yield value.id
    elif isinstance(value, Context):
        yield from value.ids
    elif isinstance(value, Struct | list):
        for part in msgspec.structs.astuple(value) if isinstance(value, Struct) else value:
            yield from ids_in(part)
