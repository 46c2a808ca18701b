"""From a reply to typed values, also where a newer server says more than this client knows."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from ledger.wire.codec import decode_leniently
from ledger.wire.common import Record
from ledger.wire.context import Context
from ledger.wire.errors import ServerError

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
            value = decode_leniently(shape, response.body)
    except (ValueError, TypeError):
        error = ServerError("the endpoint's reply is not a ledger's")
        error.request_id = response.request_id
        raise error from None
    return value  # type: ignore[no-any-return]


def ids_in(value: object) -> Iterator[str]:
    """Of the records that a reply shows."""
    if isinstance(value, Record):
        yield value.id
    elif isinstance(value, Context):
        yield from value.ids
    elif isinstance(value, Struct | list):
        for part in msgspec.structs.astuple(value) if isinstance(value, Struct) else value:
            yield from ids_in(part)
