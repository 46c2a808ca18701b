"""Runs use cases on a server, each by way of its `/v1` route."""

import re
from operator import attrgetter
from typing import Any, ParamSpec, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from ledger.api.app import ROUTES
from ledger.domain.inputs import check
from ledger.service import identity
from ledger.service.use_cases import UseCase
from ledger.settings import Settings
from ledger.wire.codec import decode, encode
from ledger.wire.errors import AuthenticationError, LedgerError, Problem, UnavailableError

P = ParamSpec("P")
T = TypeVar("T")

_ROUTE_OF = {route.use_case: route for route in reversed(ROUTES)}
_TIMEOUT = httpx.Timeout(30, connect=4)


class Remote:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._http = httpx.Client(timeout=_TIMEOUT)
        self._scope_headers: dict[str, str] | None = None

    def run(self, use_case: UseCase[P, T], *arguments: P.args, **_none: P.kwargs) -> T:
        if self._scope_headers is None:
            is_bound = self._send(identity.whoami, (), {}).user_id is not None
            user = None if is_bound else identity.local_user(self._settings)
            self._scope_headers = {"Ledger-User": quote(user)} if user else {}
        return self._send(use_case, arguments, self._scope_headers)

    def close(self) -> None:
        self._http.close()

    def _send(
        self, use_case: UseCase[..., T], arguments: tuple[Any, ...], headers: dict[str, str]
    ) -> T:
        route, rest = _ROUTE_OF[use_case], iter(arguments)
        path = re.sub(r"\{\w+\}", lambda _name: quote(next(rest), safe=""), route.path)
        options: dict[str, Any] = {}
        for given in rest:
            check(given, self._settings.limits)  # As JSON, NaN would become null.
            if route.has_body:
                options["content"] = encode(given)
            else:
                fields = msgspec.to_builtins(given, enc_hook=attrgetter("text"))
                options["params"] = {name: one for name, one in fields.items() if one is not None}
        url = (self._settings.url or "").rstrip("/") + path
        headers = {"Authorization": f"Bearer {self._key()}", **headers}
        try:
            reply = self._http.request(route.method, url, headers=headers, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = f"no answer from the server ({type(error).__name__})"
            raise UnavailableError(cause, field="LEDGER_URL") from None
        try:
            if reply.is_success:
                value: T = decode(use_case.gives, reply.content)
                return value
            problem = decode(Problem, reply.content)
        except msgspec.DecodeError:
            cause = f"the answer, with status {reply.status_code}, is not a ledger's"
            raise UnavailableError(cause, field="LEDGER_URL") from None
        refusal = LedgerError(problem.detail)
        refusal.status, refusal.code = problem.status, problem.code
        raise refusal

    def _key(self) -> str:
        key = self._settings.api_key.get_secret_value().strip() if self._settings.api_key else ""
        if not (key and key.isascii() and key.isprintable()):
            raise AuthenticationError("set it to a key of the server", field="LEDGER_API_KEY")
        return key
