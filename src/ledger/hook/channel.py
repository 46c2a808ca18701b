"""The hook's channel, which opens the ledger only when it has something to send."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, cast

from ledger.client.channels import Answer, Channel, identity_of
from ledger.client.outbox_folder import default_home
from ledger.client.replies import value_of
from ledger.client.requests import Request, request_of
from ledger.client.retry import Retry
from ledger.wire import endpoints
from ledger.wire.errors import AuthenticationError

if TYPE_CHECKING:
    from ledger.client.clients import Client
    from ledger.client.embedded import EmbeddedChannel

_NAME_THE_MEMORY = ("LEDGER_URL", "LEDGER_API_KEY", "LEDGER_DATABASE_URL", "LEDGER_USER")
# A person waits for the context, so a server that is away must be given up soon.
_TIMEOUT_SECONDS = 4
_WARM_UP_SECONDS = 2
_RETRY = Retry(max_retries=0)


class HookChannel(Channel):
    """The way to the ledger that `ledger mcp` would use, as the same user.

    Only a server knows a key's user, and it may be away when a turn is said. So turns wait with no
    user, in a folder of their own, and each request is given its scope here.
    """

    def __init__(self, tenant: str) -> None:
        super().__init__("the ledger", _RETRY)
        named = (os.environ.get(name, "").strip() for name in _NAME_THE_MEMORY)
        self.home, self.identity = default_home(), identity_of("hook", tenant, *named)
        self.tenant = tenant
        self._opened: Client | None = None

    @cached_property
    def client(self) -> "Client":
        from ledger.client import clients
        from ledger.settings import read_settings

        settings = read_settings()
        if settings.url is None:
            self._opened = _local_client(self.tenant)
        elif settings.api_key is None:
            raise AuthenticationError("set it to a key of the server", field="LEDGER_API_KEY")
        else:
            self._opened = clients.Client(timeout=_TIMEOUT_SECONDS, retry=_RETRY)
        channel, scope = self._opened.channel_and_scope()
        asked = channel.exchange(request_of(endpoints.WHOAMI, (), {}, scope))
        me = value_of(endpoints.WHOAMI.gives, channel.run(asked))
        if me.user_id is not None:
            return self._opened
        from ledger.service.access.identity import stand_in_user

        return self._opened.scoped(user_scope=stand_in_user(settings, me.role))

    def send(self, request: Request) -> Answer:
        channel, scope = self.client.channel_and_scope()
        return channel.send(request._replace(scope=scope))

    async def send_async(self, request: Request) -> Answer:
        return self.send(request)

    def close(self) -> None:
        self.closed = True
        if self._opened is not None:
            self._opened.close()

    async def close_async(self) -> None:
        self.close()


def _local_client(tenant: str) -> "Client":
    """`ledger mcp` runs the jobs. Embedding a long backlog is left to it, as after a bootstrap."""
    from ledger.client import clients

    client = clients.open(tenant_id=tenant, jobs=False)
    channel, _scope = client.channel_and_scope()
    cast("EmbeddedChannel", channel).warm_up_seconds = _WARM_UP_SECONDS
    return client
