"""The session cookie, and the checks that a form came from the console itself."""

import hmac
import re
from hashlib import sha256
from urllib.parse import urlsplit

from litestar.datastructures import Cookie

from ledger.api.problems import HttpRequest
from ledger.console.visit import ROOT
from ledger.wire.errors import AuthenticationError, ForbiddenError

# A browser drops a cookie of over 4,096 bytes without a word, so a long session takes several.
_SUFFIXES = ("", "_2", "_3", "_4")
_PIECE_BYTES = 4000
_PORT = re.compile(r":([0-9]{1,5})$")


def session_of(request: HttpRequest) -> str:
    return "".join(request.cookies.get(name, "") for name in _names(request))


def holding(request: HttpRequest, session: str, seconds: int) -> list[Cookie]:
    """The cookies that put this session, which may be empty, in place of the request's."""
    if len(session) > len(_SUFFIXES) * _PIECE_BYTES:
        raise AuthenticationError("the token is too long for a browser to keep")
    pieces = {
        name: session[place * _PIECE_BYTES :][:_PIECE_BYTES]
        for place, name in enumerate(_names(request))
    }
    return [
        _cookie(request, name, piece, seconds if piece else 0)
        for name, piece in pieces.items()
        if piece or name in request.cookies
    ]


def _names(request: HttpRequest) -> list[str]:
    """A host's ports share their cookies, so each server's have its port in their names."""
    port = _PORT.search(request.headers.get("host", ""))
    stem = f"ledger_session_{port[1]}" if port else "ledger_session"
    return [stem + suffix for suffix in _SUFFIXES]


def _cookie(request: HttpRequest, name: str, value: str, seconds: int) -> Cookie:
    # Behind a proxy that ends TLS, only the browser's `Origin` tells of it.
    is_secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    # With no path, a browser keeps it to the folder that set it: the console, under any prefix.
    return Cookie(name, "", value, max_age=seconds, secure=is_secure, httponly=True, samesite="lax")


def csrf_token(session: str) -> str:
    return hmac.new(session.encode(), b"csrf", sha256).hexdigest()


def require_token(session: str, given: str) -> None:
    if not hmac.compare_digest(csrf_token(session).encode(), given.encode()):
        raise ForbiddenError("this form is from another session; load its page again")


def require_same_origin(request: HttpRequest) -> None:
    """This also guards signing in, which has no session to take a token from."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        is_own = site in ("same-origin", "none")
    else:
        is_own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not is_own:
        raise ForbiddenError("this form was sent from another site")


def within_console(target: str | None) -> str:
    """Where to go after signing in. It is never another site."""
    if target and target.isascii() and target.isprintable() and target.startswith(ROOT):
        path = urlsplit(target).path
        if path == ROOT or path.startswith(f"{ROOT}/"):
            return target
    return ROOT
