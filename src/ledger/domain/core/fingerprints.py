"""When a request is a retry of an earlier one, even if an upgrade lies between the two.

Receipts keep hashes of these bytes, so they are a stored format. Nothing in them may follow from
where code lives or what a class is called, or from fields that a request did not use.
"""

from collections.abc import Sequence
from functools import cache

from msgspec import NODEFAULT, UNSET, Struct
from msgspec.structs import asdict, fields

from ledger.domain.core.scope import Scope
from ledger.domain.core.values import canonical
from ledger.wire.codec import encode

FORMAT = "2:"
"""Starts each request's hash in a receipt. Raise it when `of_request` gives other bytes."""


def of_key(key_id: str | None, scope: Scope, idempotency_key: str) -> bytes:
    """An idempotency key belongs to one credential, acting as one user and agent."""
    return encode((key_id, {"user_id": scope.user_id, "agent_id": scope.agent_id}, idempotency_key))


def of_request(operation: str, arguments: Sequence[object]) -> bytes:
    return canonical([operation, *map(_as_said, arguments)])


def is_retry(stored_hash: str | None, request_hash: str) -> bool:
    """A hash in another release's format cannot be compared, so its key alone decides."""
    return stored_hash == request_hash or not (stored_hash or "").startswith(FORMAT)


def _as_said(value: object) -> object:
    """A field at its default is left out, so a new optional field changes no fingerprint."""
    if value is None or type(value) is str:
        return value
    if isinstance(value, Struct):
        defaults = _defaults(type(value))
        return {
            name: _as_said(item)
            for name, item in asdict(value).items()
            if item is not UNSET and item != defaults.get(name, NODEFAULT)
        }
    return [_as_said(item) for item in value] if isinstance(value, list | tuple) else value


@cache
def _defaults(shape: type[Struct]) -> dict[str, object]:
    return {
        field.name: field.default if field.default_factory is NODEFAULT else field.default_factory()
        for field in fields(shape)
    }
