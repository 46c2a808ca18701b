"""Errors as RFC 9457 problem documents."""

import math
from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException

from ledger.service.process import faults
from ledger.wire.codec import encode
from ledger.wire.errors import LedgerError, Problem, ServerError

MEDIA_TYPE = "application/problem+json"

HttpRequest = Request[Any, Any, Any]


def request_id(request: HttpRequest) -> str:
    found: str = request.scope["state"]["request_id"]
    return found


def as_ledger_error(request: HttpRequest, error: Exception) -> LedgerError:
    if isinstance(error, LedgerError):
        return error
    if isinstance(error, HTTPException) and error.status_code < 500:
        status = HTTPStatus(error.status_code)
        refusal = LedgerError(f"{request.method} {request.scope['path']!a}: {status.phrase}")
        refusal.status, refusal.code = status.value, status.name.lower()
        return refusal
    faults.report(error, request_id=request_id(request))
    return ServerError("the ledger failed; its log has the cause, under this request id")


def respond(request: HttpRequest, raised: Exception) -> Response[bytes]:
    error = as_ledger_error(request, raised)
    headers = dict(raised.headers or {}) if isinstance(raised, HTTPException) else {}
    if error.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if error.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        headers["Retry-After"] = str(math.ceil(error.retry_after or 1))
    if error.status == HTTPStatus.SERVICE_UNAVAILABLE:
        request.scope["state"]["cause"] = error.cause
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        detail=str(error).encode(errors="backslashreplace").decode(),
        code=error.code,
        request_id=request_id(request),
    )
    return Response(
        encode(problem), status_code=error.status, media_type=MEDIA_TYPE, headers=headers
    )
