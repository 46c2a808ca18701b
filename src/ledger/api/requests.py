"""From an HTTP request to a caller and an input."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar
from urllib.parse import parse_qsl, unquote

from ledger import tracing
from ledger.api.problems import HttpRequest, request_id
from ledger.domain.core.inputs import check_header, from_json, from_values
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.wire.errors import (
    AuthenticationError,
    ForbiddenError,
    MalformedError,
    TooLargeError,
    ValidationError,
)
from ledger.wire.time import Time

T = TypeVar("T")

Headers = dict[bytes, bytes]

_SINGLE = (b"authorization", b"ledger-user", b"ledger-agent", b"idempotency-key", b"ledger-said-at")


async def caller_of(ledger: Ledger, request: HttpRequest) -> Caller:
    headers = _headers(request)
    credential = await ledger.authenticate_async(_bearer(headers))
    scope = credential.bound
    if b"ledger-user" in headers or b"ledger-agent" in headers:
        scope = scope.narrowed(
            _name(ledger, headers, "Ledger-User"), _name(ledger, headers, "Ledger-Agent")
        )
    trace_id = tracing.trace_id(headers.get(b"traceparent", b"").decode("latin-1"))
    key = _idempotency_key(ledger, headers)
    return Caller(credential, scope, request_id(request), key, trace_id, _said_at(headers))


async def confirm_key(ledger: Ledger, request: HttpRequest) -> None:
    """Before a refusal, so that a revoked key gets 401 even if its input is bad too."""
    await ledger.authenticate_async(_bearer(_headers(request)), cached=False)


@asynccontextmanager
async def calling(ledger: Ledger, request: HttpRequest) -> AsyncIterator[Caller]:
    try:
        yield await caller_of(ledger, request)
    except (ValidationError, ForbiddenError):
        await confirm_key(ledger, request)
        raise


def query_of(request: HttpRequest, shape: type[T]) -> T:
    try:
        text = request.scope["query_string"].decode()
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=100)
    except ValueError:
        raise ValidationError("is not percent-encoded UTF-8, or too long", field="query") from None
    values: dict[str, str] = {}
    for name, value in pairs:
        if not value or name in values:
            cause = "is given twice" if value else "must not be empty; leave it out instead"
            raise ValidationError(cause, field=name[:64])
        values[name] = value
    return from_values(shape, values, from_text=True)


def rest_of_path(request: HttpRequest, template: str, field: str) -> str:
    """A last parameter as it was sent. The router's has lost its double and final slashes."""
    sent = request.scope["raw_path"].partition(b"?")[0].split(b"/", template.count("/"))[-1]
    try:
        return unquote(sent.decode(), errors="strict")
    except UnicodeError:
        raise ValidationError("is not percent-encoded UTF-8", field=field) from None


async def body_of(ledger: Ledger, request: HttpRequest, shape: type[T]) -> T:
    """An empty body is an empty object."""
    limit, size, chunks, more = ledger.settings.max_request_bytes, 0, [], True
    while more:
        message = await request.receive()
        if message["type"] != "http.request":
            raise MalformedError("was cut off", field="body")
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
        if size > limit:
            raise TooLargeError(f"larger than the limit of {limit} bytes", field="body")
    return from_json(shape, b"".join(chunks) or b"{}", ledger.settings.limits)


def _headers(request: HttpRequest) -> Headers:
    pairs = list(request.scope["headers"])
    headers = dict(pairs)
    if len(headers) < len(pairs):
        names = [name for name, _value in pairs]
        for name in _SINGLE:
            if names.count(name) > 1:
                raise ValidationError("is given twice", field=name.decode().title())
    return headers


def token_in(authorization: str) -> str:
    """Empty unless it is a bearer token."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _bearer(headers: Headers) -> str:
    if not (token := token_in(headers.get(b"authorization", b"").decode("latin-1"))):
        raise AuthenticationError("send a key as `Authorization: Bearer <key>`")
    return token


def _name(ledger: Ledger, headers: Headers, header: str) -> str | None:
    raw = headers.get(header.lower().encode())
    if raw is None:
        return None
    try:
        return check_header(header, unquote(raw.decode(), errors="strict"), ledger.settings.limits)
    except UnicodeError:
        raise ValidationError("is not percent-encoded UTF-8", field=header) from None


def _said_at(headers: Headers) -> Time | None:
    raw = headers.get(b"ledger-said-at")
    try:
        return None if raw is None else Time.of(raw.decode("latin-1"))
    except ValueError as error:
        raise ValidationError(str(error), field="Ledger-Said-At") from None


def _idempotency_key(ledger: Ledger, headers: Headers) -> str | None:
    raw = headers.get(b"idempotency-key")
    if raw is None:
        return None
    return check_header("Idempotency-Key", raw.decode("latin-1"), ledger.settings.limits)
