"""The link to a server."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx

from ledger import outgoing, tracing
from ledger.client.channels import Answer, Channel, identity_of
from ledger.client.errors import NetworkError, TimeoutError, error_of
from ledger.client.replies import Response
from ledger.client.requests import Request
from ledger.client.retry import Retry
from ledger.wire.errors import ValidationError
from ledger.wire.version import __version__

# Each has an option of its own. One idempotency key for every call would refuse all but the first.
_RESERVED = {
    "ledger-user": "user_scope",
    "ledger-agent": "agent_scope",
    "idempotency-key": "a call's idempotency_key",
}


class HttpChannel(Channel):
    def __init__(
        self,
        endpoint: str,
        credential: str | None,
        retry: Retry,
        timeout: float | httpx.Timeout,
        headers: Mapping[str, str],
        transport: outgoing.Transport | None,
    ) -> None:
        url = outgoing.without_ending(outgoing.url_of(endpoint, "endpoint"), "/v1")
        if url.query or url.fragment:
            raise ValidationError("expected a URL with no query or fragment", field="endpoint")
        super().__init__(str(url.copy_with(userinfo=b"")), retry)
        # A proxy may pick the ledger by any header.
        self.identity = identity_of(str(url), (credential or "").strip(), sorted(headers.items()))
        self.serves_threads = transport is None or isinstance(transport, httpx.BaseTransport)
        self._endpoint = outgoing.RemoteService(
            url, _headers_of(headers, credential), timeout, transport
        )

    def send(self, request: Request) -> Answer:
        try:
            return self._answer(self._endpoint.send(**self._arguments(request)))
        except outgoing.NoReplyError as error:
            return self._no_answer(error)

    async def send_async(self, request: Request) -> Answer:
        try:
            return self._answer(await self._endpoint.send_async(**self._arguments(request)))
        except outgoing.NoReplyError as error:
            return self._no_answer(error)

    def close(self) -> None:
        self.closed = True
        self._endpoint.close()

    async def close_async(self) -> None:
        self.closed = True
        await self._endpoint.close_async()

    def _arguments(self, request: Request) -> dict[str, Any]:
        # Dots too, since a URL's `..` means "go up".
        names = (quote(name, safe="").replace(".", "%2E") for name in request.names)
        path = re.sub(r"\{\w+\}", lambda _parameter: next(names), request.endpoint.path)
        user_id, agent_id = request.scope.user_id, request.scope.agent_id
        headers = {
            "Ledger-User": user_id and quote(user_id, safe=""),
            "Ledger-Agent": agent_id and quote(agent_id, safe=""),
            "Idempotency-Key": request.idempotency_key,
            "Ledger-Said-At": request.said_at and request.said_at.text,
            "Content-Type": None if request.body is None else "application/json",
            **tracing.headers(),
        }
        return {
            "method": request.endpoint.method,
            "url": self._endpoint.url(path, request.query),
            "content": request.body,
            "headers": {name: value for name, value in headers.items() if value is not None},
        }

    def _answer(self, reply: httpx.Response) -> Answer:
        request_id = reply.headers.get("x-request-id")
        if reply.is_success:
            text = reply.headers.get("ledger-position", "")
            position = int(text) if text.isdecimal() else None
            return Response(reply.content, position, request_id, reply.headers.get("ledger-time"))
        error = error_of(reply.status_code, reply.content, request_id, self._endpoint.via)
        error.retry_after = outgoing.retry_after(reply)
        return error

    def _no_answer(self, why: outgoing.NoReplyError) -> NetworkError:
        kind = TimeoutError if isinstance(why.__cause__, httpx.TimeoutException) else NetworkError
        error = kind(f"no reply from {self.place} {why}")
        error.__cause__ = why.__cause__
        return error


def _headers_of(custom: Mapping[str, str], credential: str | None) -> httpx.Headers:
    for name in custom:
        if option := _RESERVED.get(name.lower()):
            raise ValidationError(f"give {option} instead of {name}", field="headers")
    own = {"User-Agent": f"cognition-ledger/{__version__}"}
    return outgoing.headers_of({**own, **custom}, credential, "api_key")
