"""JSON in and out, for wire types, event bodies and stored states alike."""

from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

import msgspec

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
