"""From a call's arguments to a request. What could never be right is refused here, unsent."""

import re
import sys
from collections.abc import Mapping
from datetime import date
from enum import Enum
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID, uuid4

import msgspec
from msgspec import UNSET, Struct

from ledger.client.errors import ArgumentError
from ledger.domain.core.inputs import Limits, check, check_header, from_values
from ledger.domain.core.scope import Scope
from ledger.wire.codec import encode
from ledger.wire.common import ID_PATTERN
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.time import Time

Fields = Mapping[str, object]

# The limits are the server's to set. This nesting is the most that it can be set to.
_NO_LIMITS = Limits(sys.maxsize, sys.maxsize, sys.maxsize, nesting=200)
_IDEMPOTENCY_KEY = re.compile(r"[!-~]+(?: +[!-~]+)*")
_encode_body = msgspec.json.Encoder(enc_hook=lambda time: time.as_given).encode


class Request(NamedTuple):
    """One call, ready to be sent.

    `names` fill the endpoint's path. `body` is None for a query.

    key_is_made_up: the caller gave none, so only this call's own retries can repeat it.
    said_at: of a write that has waited, on the ledger's clock.
    """

    endpoint: Endpoint[Any]
    names: tuple[str, ...]
    query: dict[str, str]
    body: bytes | None
    scope: Scope
    idempotency_key: str | None
    key_is_made_up: bool = False
    said_at: Time | None = None


def request_of(
    endpoint: Endpoint[Any], names: tuple[object, ...], fields: Fields, scope: Scope
) -> Request:
    """Only the fields that were given are sent, so the defaults are the server's."""
    given = dict(fields)
    made_up = given.get("idempotency_key") is None
    key = None if endpoint.method == "GET" else _idempotency_key(given.pop("idempotency_key", None))
    values = values_of(endpoint.takes, given)
    filled = tuple(_in_path(*pair) for pair in zip(endpoint.parameters, names, strict=True))
    if not endpoint.has_body:
        query = {name: _as_text(value) for name, value in values.items() if value is not None}
        return Request(endpoint, filled, query, None, scope, key, made_up)
    return Request(endpoint, filled, {}, _encode_body(values), scope, key, made_up)


def name_of(value: object, field: str) -> str:
    """A name that travels outside the body."""
    value = _plain(value)
    if not isinstance(value, str):
        raise ValidationError(f"expected a string, got {type(value).__name__}", field=field)
    return check_header(field, value, _NO_LIMITS)


def _in_path(parameter: str, value: object) -> str:
    name = name_of(value, parameter)
    # In a URL, such an id could lead to another route.
    if parameter == "id" and not re.fullmatch(ID_PATTERN, name):
        raise NotFoundError(f"nothing has the id {name[:128]!a}")
    return name


def _idempotency_key(given: object) -> str:
    key = uuid4().hex if given is None else name_of(given, "idempotency_key")
    if not _IDEMPOTENCY_KEY.fullmatch(key):
        raise ValidationError("must be printable ASCII", field="idempotency_key")
    return key


def values_of(shape: type[Struct], given: Fields) -> dict[str, Any]:
    """Checked against `shape`, and by their names on the wire."""
    known, values = _fields_of(shape), {}
    for name, value in given.items():
        if name not in known:
            options = ", ".join(dict.fromkeys(field.name for field in known.values())) or "none"
            raise ArgumentError(f"unknown field; the fields are: {options}", field=name)
        field = known[name]
        # None means "left out", except where leaving out and null are two things.
        if value is not None or field.required or field.default is UNSET:
            try:
                values[field.encode_name] = _plain(value)
            except RecursionError:
                raise ValidationError("is nested too deep", field=name) from None
    check(from_values(shape, _plain(values)), _NO_LIMITS)  # On a copy: `check` changes lists.
    return values


@cache
def _fields_of(shape: type[Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    fields = msgspec.structs.fields(shape)
    return {name: field for field in fields for name in (field.name, field.encode_name)}


def _plain(value: object) -> object:
    """Stand-ins for JSON's types, such as enums and NumPy's numbers, as the types themselves."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    match value:
        case Mapping():
            return {_plain(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case Enum():
            return _plain(value.value)
        case str() | UUID():
            return str(value)
        case int():
            return int(value)
        case float():
            return float(value)
        case Struct():
            return _plain(msgspec.structs.asdict(value))
        case date():
            return _in_utc(value)
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def _in_utc(time: date) -> date:
    try:
        return Time.of(time)
    except ValueError:
        return time  # Its field refuses it, by name.


def _as_text(value: object) -> str:
    if isinstance(value, Time):
        return value.text
    return value if isinstance(value, str) else encode(value).decode()
