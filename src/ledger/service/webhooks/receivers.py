"""Calls a webhook's receiver, at an address that has passed the address rule."""

import asyncio
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from ssl import SSLCertVerificationError, SSLContext

import httpx

from ledger.domain.webhooks import addresses
from ledger.domain.webhooks.addresses import AllowedHost
from ledger.outgoing import NoReplyError, url_of
from ledger.wire.errors import ValidationError
from ledger.wire.version import __version__

TIMEOUT_SECONDS: float = 15
"""For a whole attempt, so that a receiver that answers a byte at a time gains nothing."""

_CONNECT_SECONDS = 5
_MOST_REPLY_BYTES = 64 * 1024


def checked_url(text: str, allowed: Sequence[AllowedHost]) -> httpx.URL:
    """It looks nothing up."""
    try:
        url = url_of(text, "url")
    except (ValidationError, UnicodeError):
        cause = "expected a URL, as in https://example.org/hooks"
        raise ValidationError(cause, field="url") from None
    if url.userinfo:
        cause = "may hold no user or password; the signature shows who is calling"
        raise ValidationError(cause, field="url")
    if url.port is not None and not 0 < url.port < 2**16:
        raise ValidationError("the port must be from 1 to 65535", field="url")
    addresses.check_host(url.raw_host.decode(), allowed)
    return url


class Receiver:
    """A connection to one URL, for a run of messages.

    It uses httpx's transport without a client. So it follows no redirect, keeps no cookie, logs no
    URL, and uses no proxy, which would look the name up again.
    """

    def __init__(self, url: str, allowed: Sequence[AllowedHost]) -> None:
        self._url = url
        self._allowed = allowed
        self._addresses: list[str] = []
        self._transport = httpx.AsyncHTTPTransport(verify=_tls())

    async def post(self, headers: Mapping[str, str], body: bytes) -> httpx.Response:
        """One attempt. Gives a reply of any status, without its body, or raises `NoReplyError`."""
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await self._post(headers, body)
        except ValidationError as refusal:
            raise NoReplyError(str(refusal)) from None
        except TimeoutError:
            raise NoReplyError(f"no reply within {TIMEOUT_SECONDS} seconds") from None
        except socket.gaierror:
            raise NoReplyError("the host's name was not found") from None
        except (httpx.RequestError, OSError) as error:
            raise NoReplyError(_cause_of(error)) from None

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _post(self, headers: Mapping[str, str], body: bytes) -> httpx.Response:
        url = checked_url(self._url, self._allowed)
        host = url.raw_host.decode()
        if not self._addresses:
            found = await look_up(host)
            addresses.check_addresses(host, found, self._allowed)
            self._addresses = found
        named = {"host": url.netloc.decode(), "user-agent": f"cognition-ledger/{__version__}"}
        while True:
            # It connects to the address that was checked. The certificate must still fit the name.
            request = httpx.Request(
                "POST",
                url.copy_with(host=self._addresses[0]),
                headers={**headers, **named},
                content=body,
                extensions={"sni_hostname": host, "timeout": {"connect": _CONNECT_SECONDS}},
            )
            try:
                return await _drained(await self._transport.handle_async_request(request))
            except (httpx.ConnectError, httpx.ConnectTimeout):
                del self._addresses[0]
                if not self._addresses:
                    raise


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_kind, address in found))


async def _drained(reply: httpx.Response) -> httpx.Response:
    """Only the status counts. A short body is read so that the connection can be used again."""
    try:
        with suppress(httpx.RequestError):
            async for _piece in reply.aiter_raw():
                if reply.num_bytes_downloaded > _MOST_REPLY_BYTES:
                    break
    finally:
        await reply.aclose()
    return reply


def _cause_of(error: Exception) -> str:
    """A library's message can quote the reply, so only its kind is passed on."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, SSLCertVerificationError):
            return "the receiver's certificate is not valid for its name, or not trusted"
        cause = cause.__cause__ or cause.__context__
    return f"no reply ({type(error).__name__})"


@cache
def _tls() -> SSLContext:
    return httpx.create_ssl_context()
