"""Runs use cases on a server, each by way of its endpoint and the SDK's link."""

from functools import cached_property
from operator import attrgetter
from typing import Any, ParamSpec, TypeVar

import httpx
import msgspec

from ledger.client.errors import NetworkError
from ledger.client.http import HttpChannel
from ledger.client.replies import value_of
from ledger.client.requests import request_of
from ledger.client.retry import Retry
from ledger.domain.core.inputs import check
from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.service.access import identity
from ledger.service.engine.use_cases import UseCase
from ledger.settings import Settings
from ledger.wire.errors import AuthenticationError, ValidationError

P = ParamSpec("P")
T = TypeVar("T")

# An assistant waits for each tool, so a server that is away must be told of soon.
_TIMEOUT = httpx.Timeout(30, connect=4)
_RETRY = Retry(max_retries=1)
_SETTING_OF = {"endpoint": "LEDGER_URL", "api_key": "LEDGER_API_KEY"}


class Remote:
    """Runs the tools on the server at `LEDGER_URL`.

    A bad setting is told by each call, since the assistant shows no error at the start.
    Without a `scope`, it acts as the key's user, or else as the local one.
    """

    def __init__(self, settings: Settings, scope: Scope | None = None) -> None:
        self._given_scope = scope
        self._settings = settings
        self._link: HttpChannel | None = None

    def run(self, use_case: UseCase[P, T], *arguments: P.args, **_none: P.kwargs) -> T:
        return self._send(use_case, arguments, self._given_scope or self._scope)

    def close(self) -> None:
        if self._link is not None:
            self._link.close()

    @cached_property
    def _scope(self) -> Scope:
        me = self._send(identity.whoami, (), WHOLE_TENANT)
        if me.user_id is not None:
            return WHOLE_TENANT
        return Scope(identity.stand_in_user(self._settings, me.role))

    def _send(self, use_case: UseCase[..., T], arguments: tuple[Any, ...], scope: Scope) -> T:
        endpoint, fields = use_case.endpoints[0], {}
        names = arguments[: len(endpoint.parameters)]
        for given in arguments[len(names) :]:
            check(given, self._settings.limits)
            fields = msgspec.to_builtins(given, enc_hook=attrgetter("text"))
        request = request_of(endpoint, names, fields, scope)
        link = self._link = self._link or self._connect()
        try:
            value: T = value_of(endpoint.gives, link.run(link.exchange(request)))
        except NetworkError as error:
            raise error.within("LEDGER_URL") from None
        return value

    def _connect(self) -> HttpChannel:
        url, key = self._settings.url or "", self._settings.api_key
        if key is None or not key.get_secret_value().strip():
            raise AuthenticationError("set it to a key of the server", field="LEDGER_API_KEY")
        try:
            return HttpChannel(url, key.get_secret_value(), _RETRY, _TIMEOUT, {}, None)
        except ValidationError as error:
            raise ValidationError(error.cause, field=_SETTING_OF[error.field or ""]) from None
