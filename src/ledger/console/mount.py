"""From a request under /console to a screen's answer, as HTML."""

import math
import re
from functools import partial
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qsl, quote

from litestar import Response, Router, get, post
from litestar.datastructures import CacheControlHeader
from litestar.handlers import HTTPRouteHandler
from litestar.static_files import create_static_files_router
from msgspec.structs import replace

from ledger.api import links
from ledger.api.problems import HttpRequest, as_ledger_error, request_id
from ledger.console import cookies
from ledger.console.pages import SCREENS
from ledger.console.rendering import render
from ledger.console.seals import Seal
from ledger.console.visit import ROOT, PageResult, Redirect, Screen, Shown, Unchanged, Visit, url
from ledger.domain.core.inputs import check, from_values
from ledger.service.access import sign_in
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.wire.codec import encode
from ledger.wire.errors import AuthenticationError, LedgerError, NotFoundError, ValidationError
from ledger.wire.time import Time

SIGN_IN = f"{ROOT}/sign-in"

_MAX_FORM_BYTES = 256 * 1024
_MAX_FIELDS = 2000
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_WITHOUT_OFFSET = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(?P<seconds>:\d\d(\.\d+)?)?")


def router(ledger: Ledger) -> Router:
    @get("/sign-in")
    async def sign_in_page(request: HttpRequest) -> Response[str]:
        query = _query(request)
        target = cookies.within_console(query.get("next"))
        return _page(request, Shown("sign_in.html", next=target, unsaved="unsaved" in query))

    @post("/sign-in")
    async def open_session(request: HttpRequest) -> Response[str]:
        form = await _form(request)
        target, token = cookies.within_console(form.get("next")), form.get("key", "").strip()
        try:
            session = await ledger.in_thread(partial(sign_in.seal, ledger, token))
            kept = cookies.holding(request, session, sign_in.SESSION_SECONDS)
        except AuthenticationError as error:
            return _page(request, Shown("sign_in.html", next=target, refusal=str(error)), 401)
        response = _redirect(request, target)
        response.cookies = kept
        return response

    @post("/sign-out")
    async def close_session(request: HttpRequest) -> Response[str]:
        form = await _form(request)
        if session := cookies.session_of(request):
            cookies.require_token(session, form.get("csrf_token", ""))
            await ledger.in_thread(partial(sign_in.end, ledger, session))
        response = _redirect(request, SIGN_IN)
        response.cookies = cookies.holding(request, "", 0)
        return response

    screens = [*SCREENS, Screen("GET", "/{unknown:path}", _unknown)]
    handlers = [_handler(ledger, screen) for screen in screens]
    return Router(
        ROOT,
        route_handlers=[sign_in_page, open_session, close_session, _static_files(), *handlers],
        exception_handlers={Exception: _refuse},
        request_max_body_size=_MAX_FORM_BYTES,
    )


def _static_files() -> Router:
    """Always revalidated: a script's `import` names no version."""
    return create_static_files_router(
        "/static",
        directories=[Path(__file__).parent / "static"],
        cache_control=CacheControlHeader(no_cache=True),
    )


def _handler(ledger: Ledger, screen: Screen) -> HTTPRouteHandler:
    async def handle(request: HttpRequest) -> Response[str]:
        session = cookies.session_of(request)
        form = await _form(request) if screen.method == "POST" else {}
        form_page = request.state.form_page = cookies.within_console(form.pop("form_page", None))
        visit = request.state.visit = await _visit(ledger, request, session)
        if screen.method == "POST":
            visit.given, visit.form_page = form, form_page
            cookies.require_token(session, visit.given.pop("csrf_token", ""))
            visit.caller = replace(visit.caller, idempotency_key=_submission(visit))
        else:
            visit.given, visit.form_page = _query(request), _address(request)
        visit.travels = screen.travels
        if "as_of" in visit.given:
            visit.as_of = _moment(visit.given.pop("as_of"))
        for name in screen.typed:
            if (text := visit.given.pop(name, "")).strip():
                visit.given[name] = text if name in screen.exact else text.strip()
        answer = await _answer(screen, visit, *request.path_params.values())
        if isinstance(answer, Redirect):
            return _redirect(request, answer.url)
        if isinstance(answer, Unchanged):
            return _html("", HTTPStatus.NO_CONTENT)
        return await ledger.in_thread(partial(_page, request, answer))

    return HTTPRouteHandler(screen.path, http_method=screen.method)(handle)


async def _answer(screen: Screen, visit: Visit, *parameters: str) -> PageResult:
    usable = {name: text for name, text in visit.given.items() if name not in visit.errors}
    try:
        given = from_values(screen.takes, usable, from_text=True)
        check(given, visit.ledger.settings.limits)
        return await screen.answer(visit, *parameters, given)
    except ValidationError as error:
        name = (error.field or "").partition("[")[0]
        if screen.again is not None and name in screen.typed:
            visit.errors[name] = error.cause
            return await screen.again(visit, *parameters)
        if screen.method != "GET" or name not in usable.keys() & screen.typed:
            raise
        visit.errors[name] = error.cause
        return await _answer(screen, visit, *parameters)


async def _visit(ledger: Ledger, request: HttpRequest, session: str) -> Visit:
    token, tenant = await ledger.in_thread(partial(sign_in.unseal, ledger, session))
    # Some screens run no use case, so none would notice that the key has been revoked.
    await ledger.authenticate_async(token, cached=False)
    credential = await ledger.authenticate_async(token)
    caller = Caller(credential, credential.bound, request_id(request))
    top, csrf_token = links.top(request), cookies.csrf_token(session)
    return Visit(
        ledger, caller, tenant, csrf_token, Seal(session), top + ROOT, top + _path(request)
    )


def _submission(visit: Visit) -> str | None:
    """A form that is sent twice, as by a double click, is one write with one answer."""
    if (page := visit.given.pop("once", None)) is None:
        return None
    return sha256(encode([page, visit.path, visit.given])).hexdigest()


async def _unknown(_visit: Visit, _path: object, _given: object) -> Shown:
    raise NotFoundError("the console has no such page")


async def _form(request: HttpRequest) -> dict[str, str]:
    """The values of one name, as of ticked boxes, are joined by spaces."""
    cookies.require_same_origin(request)
    values: dict[str, list[str]] = {}
    for name, value in _pairs(await request.body()):
        values.setdefault(name, []).append(value.replace("\r\n", "\n"))
    return {name: " ".join(own) for name, own in values.items()}


def _query(request: HttpRequest) -> dict[str, str]:
    return dict(_pairs(request.scope["query_string"]))


def _pairs(encoded: bytes) -> list[tuple[str, str]]:
    """A field that was left empty is not given."""
    try:
        return parse_qsl(encoded.decode(), errors="strict", max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise ValidationError("the request is not percent-encoded UTF-8, or too long") from None


def _moment(text: str) -> Time:
    """The time control is labelled UTC, and a browser sends its value without an offset."""
    if match := _WITHOUT_OFFSET.fullmatch(text):
        text += "Z" if match["seconds"] else ":00Z"
    try:
        return Time.of(text)
    except ValueError as error:
        raise ValidationError(str(error), field="as_of") from None


def _refuse(request: HttpRequest, raised: Exception) -> Response[str]:
    error = as_ledger_error(request, raised)
    if isinstance(error, AuthenticationError):
        return _to_sign_in(request)
    response = _page(request, _problem(request, error), error.status)
    if error.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        response.set_header("retry-after", str(math.ceil(error.retry_after or 1)))
    return response


def _problem(request: HttpRequest, error: LedgerError) -> Shown:
    title = HTTPStatus(error.status).phrase
    is_refused_form = request.method == "POST" and error.status < HTTPStatus.INTERNAL_SERVER_ERROR
    return Shown(
        "problem.html",
        title=title,
        error=error,
        request_id=request_id(request),
        form_page=links.top(request) + _form_page(request) if is_refused_form else None,
    )


def _to_sign_in(request: HttpRequest) -> Response[str]:
    if request.method == "POST":
        return _redirect(request, url(SIGN_IN, next=_form_page(request), unsaved="true"))
    target = _address(request)
    return _redirect(request, url(SIGN_IN, next=None if target.rstrip("/") == ROOT else target))


def _form_page(request: HttpRequest) -> str:
    """The page that the request's form is on."""
    return str(request.state.get("form_page", ROOT))


def _address(request: HttpRequest) -> str:
    query = quote(request.scope["query_string"], safe="%=&+:")
    return _path(request) + (f"?{query}" if query else "")


def _path(request: HttpRequest) -> str:
    """As it was sent: a slash at its end changes where a relative link leads."""
    return quote(request.scope["raw_path"], safe="/:%")


def _page(request: HttpRequest, shown: Shown, status: int = 200) -> Response[str]:
    return _html(render(shown, links.top(request) + ROOT, request.state.get("visit")), status)


def _html(page: str, status: int = 200, headers: dict[str, str] | None = None) -> Response[str]:
    headers = _HEADERS | (headers or {})
    return Response(page, status_code=status, media_type="text/html", headers=headers)


def _redirect(request: HttpRequest, target: str) -> Response[str]:
    return _html("", HTTPStatus.SEE_OTHER, {"location": links.top(request) + target})
