"""Every HTTP call that leaves the process: its URL, headers, proxy and connections."""

import os
import re
import time
import urllib.request
from collections.abc import AsyncGenerator, Mapping
from email.utils import mktime_tz, parsedate_tz
from ipaddress import ip_address
from ssl import SSLContext
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import httpx

from ledger.wire.errors import ValidationError

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

Transport = httpx.BaseTransport | httpx.AsyncBaseTransport

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~]*")


class NoReplyError(Exception):
    """A call that got no reply.

    Its message says why and by way of which proxy. It quotes no text, URL or secret.
    """


class Proxy(NamedTuple):
    url: str
    variable: str

    def __str__(self) -> str:
        scheme, _, place = self.url.partition("://")
        return f"the proxy {scheme}://{place.rpartition('@')[2]} of {self.variable}"


class _LoopPool(NamedTuple):
    client: httpx.AsyncClient
    closer: AsyncGenerator[None, None]


class _Pools:
    """Those of one process."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.sync: httpx.Client | None = None
        self.by_loop: dict[AbstractEventLoop | None, _LoopPool] = {}


class RemoteService:
    """A service at a URL. Threads, event loops and forked processes can share one.

    A connection belongs to the process and the loop that made it, so each has a pool of its own.
    A child keeps its parent's pools, unused: to close an async one would disturb the parent's loop.

    via: " through the proxy …" for messages, or nothing.
    """

    def __init__(
        self,
        url: httpx.URL,
        headers: httpx.Headers,
        timeout: float | httpx.Timeout,
        transport: Transport | None = None,
    ) -> None:
        self._base, self._query = str(url.copy_with(query=None, fragment=None)), url.query
        self._options: dict[str, Any] = {"headers": headers, "timeout": timeout}
        self._given = transport
        self._proxy = proxy_for(url) if transport is None else None
        self.via = _via(self._proxy)
        self._tls: SSLContext | None = None
        self._first_pid = os.getpid()
        self._by_process: dict[int, _Pools] = {}

    def url(self, path: str, query: Mapping[str, str] | None = None) -> httpx.URL:
        """`path` is already percent-encoded, and goes before the endpoint's own query."""
        parts = (self._query, str(httpx.QueryParams(query)).encode())
        try:
            joined = b"&".join(filter(None, parts))
            return httpx.URL(self._base.rstrip("/") + path, query=joined or None)
        except httpx.InvalidURL:
            raise ValidationError("is too long for a URL", field="query") from None

    def send(self, method: str, url: httpx.URL, **content: Any) -> httpx.Response:
        """One attempt. Gives a reply of any status, or raises `NoReplyError`."""
        try:
            return self._sync_pool().request(method, url, **content)
        except httpx.RequestError as error:
            raise self._no_reply(type(error).__name__) from error

    async def send_async(self, method: str, url: httpx.URL, **content: Any) -> httpx.Response:
        try:
            return await (await self._loop_pool()).request(method, url, **content)
        except httpx.RequestError as error:
            raise self._no_reply(type(error).__name__) from error

    def close(self) -> None:
        if (pool := self._own().sync) is not None:
            pool.close()

    async def close_async(self) -> None:
        """The pools of other loops close when those end."""
        self.close()
        if pool := self._own().by_loop.get(_running_loop()):
            await pool.closer.aclose()

    def _own(self) -> _Pools:
        pid = os.getpid()
        return self._by_process.get(pid) or self._by_process.setdefault(pid, _Pools())

    def _sync_pool(self) -> httpx.Client:
        own = self._own()
        with own.lock:
            if own.sync is None:
                transport = self._transport(httpx.BaseTransport, httpx.HTTPTransport)
                if transport is self._given and os.getpid() != self._first_pid:
                    transport.close()  # This drops our copies of its sockets, and it makes others.
                own.sync = httpx.Client(transport=transport, **self._options)
            return own.sync

    async def _loop_pool(self) -> httpx.AsyncClient:
        own, loop = self._own(), _running_loop()
        if pool := own.by_loop.get(loop):
            return pool.client
        with own.lock:
            is_taken = any(pools.by_loop for pools in list(self._by_process.values()))
            if is_taken and isinstance(self._given, httpx.AsyncHTTPTransport):
                cause = "its connections serve one event loop at a time; make a client for each"
                raise ValidationError(cause, field="transport")
            for ended in [one for one in list(own.by_loop) if one and one.is_closed()]:
                own.by_loop.pop(ended, None)
            transport = self._transport(httpx.AsyncBaseTransport, httpx.AsyncHTTPTransport)
            client = httpx.AsyncClient(transport=transport, **self._options)
            pool = own.by_loop[loop] = _LoopPool(client, _closer(client, own, loop))
        await anext(pool.closer)
        return client

    def _transport(self, kind: type[T], default: Any) -> T:
        """Given one, httpx leaves the environment's proxies alone."""
        if self._given is not None:
            if not isinstance(self._given, kind):
                cause = f"this call needs an httpx.{kind.__name__}"
                raise ValidationError(cause, field="transport")
            return self._given
        self._tls = self._tls or httpx.create_ssl_context()  # Too slow to make for each loop.
        try:
            made: T = default(verify=self._tls, proxy=self._proxy and self._proxy.url)
        except ImportError:
            raise self._no_reply("SOCKS needs: pip install 'httpx[socks]'") from None
        except (ValueError, httpx.InvalidURL):
            raise self._no_reply("expected an http, https or socks5 URL") from None
        return made

    def _no_reply(self, cause: str) -> NoReplyError:
        return NoReplyError(f"{self.via} ({cause})".lstrip())


async def _closer(
    client: httpx.AsyncClient, pools: _Pools, loop: "AbstractEventLoop | None"
) -> AsyncGenerator[None, None]:
    """A loop has no hook for its end, but `asyncio.run` finishes the generators begun in it."""
    try:
        yield
    finally:
        try:
            await client.aclose()
        finally:
            pools.by_loop.pop(loop, None)


def _running_loop() -> "AbstractEventLoop | None":
    import asyncio  # Slow to load, and a sync program has no need of it.

    try:
        return asyncio.get_running_loop()
    except RuntimeError:  # httpx also runs under Trio.
        return None


def url_of(text: str, field: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host:
            return url
    except httpx.InvalidURL:
        pass
    raise ValidationError("expected a URL, as in http://127.0.0.1:8420", field=field)


def without_ending(url: httpx.URL, ending: str) -> httpx.URL:
    """People paste a service's URL with or without the start of the path that we add."""
    path, mark, query = url.raw_path.partition(b"?")
    path = path.rstrip(b"/").removesuffix(ending.encode())
    return url.copy_with(raw_path=path + mark + query)


def headers_of(custom: Mapping[str, str], credential: str | None, field: str) -> httpx.Headers:
    """`field` is what the user knows the credential by."""
    headers = httpx.Headers()
    for name, value in custom.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise ValidationError(f"{name!a} must be one line of ASCII", field="headers")
        headers[name] = value.strip()
    if credential := (credential or "").strip():
        if not _HEADER_VALUE.fullmatch(credential):
            raise ValidationError("a key or token is one line of ASCII", field=field)
        headers["Authorization"] = f"Bearer {credential}"
    return headers


def retry_after(reply: httpx.Response) -> float | None:
    """In seconds from now."""
    asked = reply.headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    date = parsedate_tz(asked)
    try:
        return None if date is None else max(mktime_tz(date) - time.time(), 0.0)
    except (ValueError, OverflowError):
        return None


def proxy_for(url: httpx.URL) -> Proxy | None:
    """As the environment says, but never for this machine: a proxy would see keys and text."""
    return None if _is_loopback(url.host) else _environments_proxy(url)


def library_via(url: httpx.URL) -> str:
    """The `via` of a library with a client of its own, which obeys the environment alone."""
    return _via(_environments_proxy(url))


def _environments_proxy(url: httpx.URL) -> Proxy | None:
    proxies = urllib.request.getproxies()
    scheme = next((name for name in (url.scheme, "all") if proxies.get(name)), None)
    if scheme is None or _is_exempt(url, proxies.get("no", "")):
        return None
    address = proxies[scheme]
    return Proxy(address if "://" in address else f"http://{address}", f"{scheme.upper()}_PROXY")


def _via(proxy: Proxy | None) -> str:
    return f" through {proxy}" if proxy else ""


def _is_loopback(host: str) -> bool:
    """A call to 0.0.0.0, which a server prints as its address, stays on this machine too."""
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _is_exempt(url: httpx.URL, no_proxy: str) -> bool:
    return any(
        urllib.request.proxy_bypass_environment(host, {"no": entry})  # type: ignore[attr-defined]
        for entry in (one.strip().removeprefix(f"{url.scheme}://") for one in no_proxy.split(","))
        for host in (url.host, url.netloc.decode())
    )
