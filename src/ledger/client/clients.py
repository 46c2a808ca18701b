"""`Client`, `AsyncClient`, `open` and `open_async`."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from ledger.client import keywords
from ledger.client.calls import Async, M, Sync, call
from ledger.client.channels import Channel, Steps
from ledger.client.errors import ArgumentError
from ledger.client.following import Follower, Types, filter_of
from ledger.client.messages import Messages, messages_of
from ledger.client.namespaces import Namespaces
from ledger.client.requests import name_of
from ledger.client.retry import Retry, RetryOptions, retry_of
from ledger.client.subscriptions import Handler, Subscriber
from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.wire import endpoints
from ledger.wire.conversations import Added
from ledger.wire.corrections import Corrected, Forgotten
from ledger.wire.errors import ValidationError
from ledger.wire.log import Erased, EventLine, Health
from ledger.wire.memories import Memory
from ledger.wire.recall import Hit, HitKind

if TYPE_CHECKING:
    import httpx

_TIMEOUT_SECONDS = 30


class _Client(Namespaces[M]):
    _mode: type[M]

    def __init__(
        self,
        endpoint: str | None = None,
        api_key: str | None = None,
        *,
        token: str | None = None,
        tenant_id: str | None = None,
        user_scope: str | None = None,
        agent_scope: str | None = None,
        timeout: float | None = None,
        timeout_ms: float | None = None,
        retry: Retry | RetryOptions | None = None,
        headers: Mapping[str, str] | None = None,
        transport: "httpx.BaseTransport | httpx.AsyncBaseTransport | None" = None,
    ) -> None:
        """`endpoint` and `api_key` default to `LEDGER_URL` and `LEDGER_API_KEY`.

        `timeout` is in seconds. `tenant_id` changes nothing: the credential decides the tenant.
        """
        from ledger.client.http import HttpChannel

        endpoint = os.environ.get("LEDGER_URL") if endpoint is None else endpoint
        if endpoint is None:
            raise ArgumentError("give the server's URL, or set LEDGER_URL", field="endpoint")
        if api_key and token:
            raise ValidationError("give either this or `api_key`", field="token")
        if api_key is None and token is None:
            api_key = os.environ.get("LEDGER_API_KEY")
        scope, seconds = _scope_of(user_scope, agent_scope), _seconds_of(timeout, timeout_ms)
        credential = api_key or token
        channel = HttpChannel(
            endpoint, credential, retry_of(retry), seconds, headers or {}, transport
        )
        self._attach(channel, scope, owns_channel=True)

    @classmethod
    def _over(cls, channel: Channel, scope: Scope, *, owns_channel: bool) -> Self:
        client = cls.__new__(cls)
        client._attach(channel, scope, owns_channel=owns_channel)
        return client

    def _attach(self, channel: Channel, scope: Scope, *, owns_channel: bool) -> None:
        super().__init__(channel, scope, self._mode)
        self._owns_channel = owns_channel

    def __repr__(self) -> str:
        return f"<ledger.{type(self).__name__} of {self._channel.place}>"

    def scoped(self, *, user_scope: str | None = None, agent_scope: str | None = None) -> Self:
        """A narrower client on the same connections. It is cheap, and needs no closing."""
        named = _scope_of(user_scope, agent_scope)
        scope = self._scope.narrowed(named.user_id, named.agent_id)
        return self._over(self._channel, scope, owns_channel=False)

    def as_sync(self) -> "Client":
        """A sync client with the same scope and connections. It needs no closing."""
        return Client._over(self._channel, self._scope, owns_channel=False)

    def as_async(self) -> "AsyncClient":
        """An async client with the same scope and connections. It needs no closing."""
        return AsyncClient._over(self._channel, self._scope, owns_channel=False)

    def channel_and_scope(self) -> tuple[Channel, Scope]:
        """For the adapters, whose outbox sends requests of its own."""
        return self._channel, self._scope

    @call
    def add(self, messages: Messages, **more: Unpack[keywords.MessagesAdd]) -> Steps[Added]:
        """Store a conversation's turns. Those that its thread already has are skipped.

        Give a user's text, or messages as OpenAI, Anthropic or LangChain shape them.
        """
        return self._write(endpoints.MESSAGES_ADD, dict(more, messages=messages_of(messages)))

    @call
    def messages(self, thread: str, **more: Unpack[keywords.MessagesQuery]) -> Steps[list[Memory]]:
        """List a thread's active turns, oldest first."""
        return self._list(endpoints.MESSAGES_QUERY, dict(more, thread=thread))

    @call
    def recall(
        self, query: str, *, kinds: Sequence[HitKind] | None = None, **more: Unpack[keywords.Recall]
    ) -> Steps[list[Hit]]:
        """Search memories, and the beliefs and relationships that hold, best first."""
        fields = dict(more, query=query, kinds=kinds)
        return (yield from self._read(endpoints.RECALL, fields)).items

    @call
    def correct(self, id: str, value: Any, **more: Unpack[keywords.Correct]) -> Steps[Corrected]:
        """Replace a fact's value, a memory's text or a relationship's end, because it was wrong.

        With `changed=True`, the old one was true until now.
        """
        return self._write(endpoints.CORRECT, dict(more, id=id, value=value))

    @call
    def forget(self, id: str, **more: Unpack[keywords.Forget]) -> Steps[Forgotten]:
        """Take a fact, a memory or a relationship out of every later prompt.

        The log keeps it; `audit.erase` does not.
        """
        return self._write(endpoints.FORGET, dict(more, id=id))

    @call
    def health(self) -> Steps[Health]:
        """Check that the ledger answers. It needs no key."""
        return self._read(endpoints.HEALTH, {})

    @call
    def ready(self) -> Steps[Health]:
        """Check that the ledger reaches its database. It needs no key."""
        return self._read(endpoints.READY, {})


class Client(_Client[Sync]):
    """A client of a ledger's server. Threads can share one."""

    _mode = Sync

    def subscribe(
        self,
        name: str,
        *,
        on_event: Handler[EventLine],
        on_erased: Handler[Erased],
        types: Types = None,
        user_id: str | None = None,
        after: int | None = None,
        follow: bool = True,
    ) -> int:
        """Pass the log's events to `on_event`, and its erasures to `on_erased`, in order.

        It goes on from `after`, or else from the position that the ledger has under this name.
        It runs until the client is closed, or with `follow=False` until it has caught up, and
        gives the position reached. If a handler raises, so does this, and the next run begins
        with that event.
        """
        follower = Follower(self._channel, self._scope, filter_of(types, user_id), waits=follow)
        return Subscriber(name, follower, on_event, on_erased).run(after)

    def close(self) -> None:
        if self._owns_channel:
            self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


class AsyncClient(_Client[Async]):
    """`Client`, with every call awaited. Tasks and event loops can share one."""

    _mode = Async

    async def subscribe(
        self,
        name: str,
        *,
        on_event: Handler[EventLine],
        on_erased: Handler[Erased],
        types: Types = None,
        user_id: str | None = None,
        after: int | None = None,
        follow: bool = True,
    ) -> int:
        """`Client.subscribe`. A handler may be async, and is then awaited."""
        follower = Follower(self._channel, self._scope, filter_of(types, user_id), waits=follow)
        return await Subscriber(name, follower, on_event, on_erased).run_async(after)

    async def close(self) -> None:
        if self._owns_channel:
            await self._channel.close_async()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()


class OpenOptions(TypedDict, total=False):
    """embedder: a function from a list of texts to their vectors, a model's name, or None.

    extractor: a function from chat messages to the reply's text, a model's name, or None.
    settings: by their names in lower case, without `LEDGER_`.
    jobs: False leaves the background jobs to a server on the same database.
    """

    tenant_id: str
    user_scope: str | None
    agent_scope: str | None
    embedder: Callable[[list[str]], Any] | str | None
    extractor: str | Callable[[list[dict[str, str]]], object] | None
    settings: Mapping[str, Any]
    jobs: bool
    retry: Retry | RetryOptions | None


Location = str | os.PathLike[str] | None


def open(location: Location = None, **options: Unpack[OpenOptions]) -> Client:
    """Open a ledger in this process: a folder, a `postgresql://` URL, or `":memory:"`.

    Without a location, it is the one that the `ledger` command uses.
    """
    return Client._over(*_embed(location, options), owns_channel=True)


def open_async(location: Location = None, **options: Unpack[OpenOptions]) -> AsyncClient:
    """`open`, with every call awaited. The opening itself is not."""
    return AsyncClient._over(*_embed(location, options), owns_channel=True)


def _embed(location: Location, options: OpenOptions) -> tuple[Channel, Scope]:
    from ledger.client.embedded import EmbeddedChannel

    if unknown := sorted(options.keys() - OpenOptions.__optional_keys__):
        known = ", ".join(OpenOptions.__annotations__)
        raise ArgumentError(f"unknown option; the options are: {known}", field=unknown[0])
    scope = _scope_of(options.get("user_scope"), options.get("agent_scope"))
    settings = dict(options.get("settings", {}))
    if "embedder" in options:
        settings["embedder"] = "none" if options["embedder"] is None else options["embedder"]
    if "extractor" in options:
        settings["extractor"] = options["extractor"]
    channel = EmbeddedChannel(
        None if location is None else os.fspath(location),
        name_of(options.get("tenant_id", "default"), "tenant_id"),
        retry_of(options.get("retry")),
        settings,
        options.get("jobs", True),
    )
    return channel, scope


def _scope_of(user: str | None, agent: str | None) -> Scope:
    """An empty name is refused: taken for none, it would open the whole tenant."""
    return WHOLE_TENANT.narrowed(
        None if user is None else name_of(user, "user_scope"),
        None if agent is None else name_of(agent, "agent_scope"),
    )


def _seconds_of(timeout: float | None, timeout_ms: float | None) -> float:
    if timeout is not None and timeout_ms is not None:
        raise ValidationError("give either this or `timeout`", field="timeout_ms")
    seconds = timeout if timeout_ms is None else timeout_ms / 1000
    if seconds is not None and not 0 < seconds < math.inf:
        raise ValidationError("must be above 0, and finite", field="timeout")
    return seconds or _TIMEOUT_SECONDS
