"""The link to a server."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from threading import Lock
from typing import Any
from urllib.parse import quote

import httpx

from ledger import __version__
from ledger.client.errors import NetworkError, TimeoutError, error_of
from ledger.client.links import Answer, Link
from ledger.client.replies import Response
from ledger.client.requests import Request
from ledger.client.retry import Retry
from ledger.wire.errors import ValidationError

# Each has an option of its own. One idempotency key for every call would refuse all but the first.
_RESERVED = {
    "ledger-user": "user_scope",
    "ledger-agent": "agent_scope",
    "idempotency-key": "a call's idempotency_key",
}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~]*")


class HttpLink(Link):
    """Each kind of connection pool is made when it is first needed."""

    def __init__(
        self,
        endpoint: str,
        credential: str | None,
        retry: Retry,
        timeout_seconds: float,
        headers: Mapping[str, str],
        transport: httpx.BaseTransport | httpx.AsyncBaseTransport | None,
    ) -> None:
        self._base = _base_of(endpoint)
        super().__init__(str(httpx.URL(self._base).copy_with(userinfo=b"")), retry)
        self._transport = transport
        self._options: dict[str, Any] = {
            "headers": _headers_of(headers, credential),
            "timeout": timeout_seconds,
            "transport": transport,
        }
        self._sync: httpx.Client | None = None
        self._async: httpx.AsyncClient | None = None
        self._connecting = Lock()

    def send(self, request: Request) -> Answer:
        with self._connecting:
            if self._sync is None:
                self._require_transport(httpx.BaseTransport)
                self._sync = httpx.Client(**self._options)
        try:
            return _answer(self._sync.request(**self._arguments(request)))
        except httpx.RequestError as error:
            return self._no_answer(error)

    async def send_async(self, request: Request) -> Answer:
        if self._async is None:
            self._require_transport(httpx.AsyncBaseTransport)
            self._async = httpx.AsyncClient(**self._options)
        try:
            return _answer(await self._async.request(**self._arguments(request)))
        except httpx.RequestError as error:
            return self._no_answer(error)

    def close(self) -> None:
        self.closed = True
        if self._sync is not None:
            self._sync.close()

    async def close_async(self) -> None:
        self.close()
        if self._async is not None:
            await self._async.aclose()

    def _require_transport(self, kind: type) -> None:
        if self._transport is not None and not isinstance(self._transport, kind):
            raise ValidationError(f"this call needs an httpx.{kind.__name__}", field="transport")

    def _arguments(self, request: Request) -> dict[str, Any]:
        # Dots too, since a URL's `..` means "go up".
        names = (quote(name, safe="").replace(".", "%2E") for name in request.names)
        path = re.sub(r"\{\w+\}", lambda _parameter: next(names), request.path)
        user_id, agent_id = request.scope.user_id, request.scope.agent_id
        headers = {
            "Ledger-User": user_id and quote(user_id, safe=""),
            "Ledger-Agent": agent_id and quote(agent_id, safe=""),
            "Idempotency-Key": request.idempotency_key,
            "Content-Type": None if request.body is None else "application/json",
        }
        try:
            url = httpx.URL(self._base + path, params=request.query)
        except httpx.InvalidURL:
            raise ValidationError("is too long for a URL", field="query") from None
        return {
            "method": request.method,
            "url": url,
            "content": request.body,
            "headers": {name: value for name, value in headers.items() if value is not None},
        }

    def _no_answer(self, cause: httpx.RequestError) -> NetworkError:
        kind = TimeoutError if isinstance(cause, httpx.TimeoutException) else NetworkError
        error = kind(f"no reply from {self.place} ({type(cause).__name__})")
        error.__cause__ = cause
        return error


def _base_of(endpoint: str) -> str:
    try:
        url = httpx.URL(endpoint.strip())
        if url.scheme in ("http", "https") and url.host and not (url.query or url.fragment):
            return str(url).rstrip("/").removesuffix("/v1")
    except httpx.InvalidURL:
        pass
    raise ValidationError("expected a URL, as in http://127.0.0.1:8420", field="endpoint")


def _headers_of(custom: Mapping[str, str], credential: str | None) -> httpx.Headers:
    headers = httpx.Headers({"User-Agent": f"cognition-ledger/{__version__}"})
    for name, value in custom.items():
        if option := _RESERVED.get(name.lower()):
            raise ValidationError(f"give {option} instead of {name}", field="headers")
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise ValidationError(f"{name!a} must be one line of ASCII", field="headers")
        headers[name] = value.strip()
    if credential := (credential or "").strip():
        if not _HEADER_VALUE.fullmatch(credential):
            raise ValidationError("a key or token is one line of ASCII", field="api_key")
        headers["Authorization"] = f"Bearer {credential}"
    return headers


def _answer(reply: httpx.Response) -> Answer:
    request_id = reply.headers.get("x-request-id")
    if reply.is_success:
        position = reply.headers.get("ledger-position", "")
        return Response(reply.content, int(position) if position.isdecimal() else None, request_id)
    error = error_of(reply.status_code, reply.content, request_id)
    error.retry_after = _seconds_in(reply.headers.get("retry-after", ""))
    return error


def _seconds_in(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return None if date is None else max(mktime_tz(date) - time.time(), 0.0)
