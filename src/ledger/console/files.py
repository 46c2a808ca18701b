"""The API's files, for a browser that has a session in place of a key."""

from functools import partial
from http import HTTPStatus
from typing import Any

from litestar import Router, get
from litestar.handlers import HTTPRouteHandler
from litestar.response.base import ASGIResponse

from ledger.api import links
from ledger.api.problems import HttpRequest, request_id
from ledger.api.streams import RESPONDERS
from ledger.console import cookies
from ledger.console.mount import SIGN_IN
from ledger.console.visit import ROOT
from ledger.domain.core.inputs import from_values
from ledger.service.access import sign_in
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.wire import endpoints
from ledger.wire.endpoint import Endpoint
from ledger.wire.errors import AuthenticationError

_FILES = {"decisions.csv": endpoints.DECISIONS_CSV, "disclosure.html": endpoints.DISCLOSURE_HTML}


def router(ledger: Ledger) -> Router:
    return Router(ROOT, route_handlers=[_handler(ledger, *one) for one in _FILES.items()])


def _handler(ledger: Ledger, name: str, endpoint: Endpoint[Any]) -> HTTPRouteHandler:
    @get(f"/{name}")
    async def download(request: HttpRequest) -> ASGIResponse:
        session = cookies.session_of(request)
        try:
            token, _tenant = await ledger.in_thread(partial(sign_in.unseal, ledger, session))
            credential = await ledger.authenticate_async(token)
            request.state.tenant_id = credential.tenant_id
            caller = Caller(credential, credential.bound, request_id(request))
            given = from_values(endpoint.takes, dict(request.query_params), from_text=True)
            response = await RESPONDERS[endpoint](ledger, request, caller, (given,))
        except AuthenticationError:
            away = {"location": links.top(request) + SIGN_IN}
            return ASGIResponse(status_code=HTTPStatus.SEE_OTHER, headers=away)
        response.headers["content-disposition"] = f'attachment; filename="{name}"'
        return response

    return download
