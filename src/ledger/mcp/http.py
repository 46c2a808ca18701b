"""Streamable HTTP for MCP. The SDK runs without sessions, and ours are in the database."""

import asyncio
import re
from contextlib import AsyncExitStack
from functools import lru_cache, partial

import litestar
import msgspec
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from msgspec.structs import replace
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from ledger.api.problems import HttpRequest, request_id
from ledger.api.requests import caller_of, confirm_key, token_in
from ledger.mcp import oauth, pauses
from ledger.mcp.paths import ENDPOINTS, RESOURCE_METADATA
from ledger.mcp.protocol import RequestContext, create_server
from ledger.mcp.runners import Direct
from ledger.mcp.sessions import Session
from ledger.mcp.tool_sets import TOOL_SETS
from ledger.service.access import grants, identity
from ledger.service.access.mcp_sessions import StoredSession
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.wire.codec import decode, encode
from ledger.wire.errors import AuthenticationError, ForbiddenError, MalformedError, NotFoundError

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(?::([0-9]{1,5}))?")
_SESSION = "ledger.session"
_NO_SESSION = "sessionless"
_PAUSES = "pauses"


class McpTransport:
    """Refusals that it raises become problem documents, as on every other route."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._origins = [one.rstrip("/").lower() for one in ledger.settings.mcp_allowed_origins]
        self._oauth = lru_cache(8)(lambda base: oauth.create_app(ledger, base))
        self._mcp = CORSMiddleware(
            RequestBodyLimitMiddleware(self._serve, ledger.settings.max_request_bytes),
            allow_origins=self._origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=["Mcp-Session-Id", "WWW-Authenticate"],
        )
        self._managers = {
            path: StreamableHTTPSessionManager(
                create_server(TOOL_SETS[name], _session_of),
                json_response=True,
                stateless=True,
                max_request_body_size=ledger.settings.max_request_bytes,
            )
            for path, name in ENDPOINTS.items()
        }
        self._started, self._stopping = asyncio.Event(), asyncio.Event()
        self._running = asyncio.create_task(self._run())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._started.wait()
        if scope["path"] in ENDPOINTS:
            await self._mcp(scope, receive, send)
        elif base := self._base(Request(scope)):
            await self._oauth(base)(scope, receive, send)
        else:
            raise NotFoundError("OAuth is off for this host; set LEDGER_PUBLIC_URL")

    async def stop(self) -> None:
        self._stopping.set()
        await self._running

    async def _run(self) -> None:
        async with AsyncExitStack() as running:
            for manager in self._managers.values():
                await running.enter_async_context(manager.run())
            self._started.set()
            await self._stopping.wait()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        base = self._base(request)
        for origin in request.headers.getlist("origin"):
            if origin.lower() not in (base, *self._origins):
                raise ForbiddenError("is not in LEDGER_MCP_ALLOWED_ORIGINS", field="Origin")
        try:
            caller = await self._caller(litestar.Request(scope))  # type: ignore[arg-type]
        except AuthenticationError as error:
            await _challenge(request, base, error)(scope, receive, send)
        else:
            await self._dispatch(caller, scope, receive, send)

    async def _dispatch(self, caller: Caller, scope: Scope, receive: Receive, send: Send) -> None:
        ledger, version = self._ledger, Request(scope).headers.get("mcp-protocol-version")
        has_state = any(one.has_state for one in TOOL_SETS[ENDPOINTS[scope["path"]]].tools.values())
        has_sessions = has_state and version in (None, *HANDSHAKE_PROTOCOL_VERSIONS)
        methods = ["POST", "DELETE"] if has_sessions else ["POST"]  # We push nothing.
        locker_of = partial(StoredSession, ledger, caller)
        session = Session(
            Direct(ledger, caller),
            ledger.settings,
            ledger.clock,
            locker_of=locker_of,
            lasting_pauses=locker_of(_PAUSES, pauses.NONE),
        )
        scope = {**scope, _SESSION: session}
        if scope["method"] not in methods:
            refusal = Response(status_code=405, headers={"Allow": ", ".join(methods)})
            await refusal(scope, receive, send)
        elif has_sessions:
            await self._in_session(caller, scope, receive, send)
        else:
            if has_state:  # With no session, the key's calls that have no handle share a state.
                session.locker = locker_of(_NO_SESSION, encode(session.state))
                await ledger.in_thread(session.load)
                await ledger.in_thread(partial(pauses.inherit, session))
            await self._managers[scope["path"]].handle_request(scope, receive, send)

    async def _in_session(self, caller: Caller, scope: Scope, receive: Receive, send: Send) -> None:
        ledger, token = self._ledger, Request(scope).headers.get("mcp-session-id")
        session: Session = scope[_SESSION]
        session.locker = locker = StoredSession(ledger, caller, token)
        if token:
            await ledger.in_thread(session.load)
        if token and scope["method"] == "DELETE":
            await ledger.in_thread(locker.end)
            await Response(status_code=204)(scope, receive, send)
            return
        if not token:
            body = await Request(scope, receive).body()
            if not _is_greeting(body):
                raise MalformedError("is required, except by `initialize`", field="Mcp-Session-Id")
            await ledger.in_thread(partial(session.begin, session.state))
            await ledger.in_thread(partial(pauses.inherit, session))
            receive = _replaying(body, receive)

        async def send_with_token(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Mcp-Session-Id"] = locker.token
            await send(message)

        await self._managers[scope["path"]].handle_request(scope, receive, send_with_token)

    async def _caller(self, request: HttpRequest) -> Caller:
        ledger = self._ledger
        token = token_in(request.headers.get("authorization", ""))
        if grants.is_token(token):
            credential = await ledger.in_thread(lambda: grants.authenticate(ledger, token))
            ledger.count_request(credential)
            return Caller(credential, credential.bound, request_id(request))
        caller = await caller_of(ledger, request)
        await confirm_key(ledger, request)  # Not every tool reaches the database.
        # One header serves a client's every call, so it cannot name one write.
        return identity.with_user(ledger, replace(caller, idempotency_key=None))

    def _base(self, request: Request) -> str | None:
        """Our own origin. A caller chooses `Host`, so it is believed only if it is loopback."""
        if public := self._ledger.settings.public_url:
            return public.rstrip("/").lower()
        host = request.headers.get("host", "").lower()
        match = _LOOPBACK.fullmatch(host)
        return f"http://{host}" if match and int(match[2] or 0) < 2**16 else None


class _Request(msgspec.Struct):
    method: str


def _is_greeting(body: bytes) -> bool:
    try:
        return decode(_Request, body).method == "initialize"
    except (ValueError, RecursionError):
        return False


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


def _session_of(context: RequestContext) -> Session:
    assert context.request is not None
    session: Session = context.request.scope[_SESSION]
    return session


def _challenge(request: Request, base: str | None, error: AuthenticationError) -> Response:
    parts = ['error="invalid_token"'] if "authorization" in request.headers else []
    metadata = f"{base}{RESOURCE_METADATA}{request.scope['path']}"
    parts.append(f'resource_metadata="{metadata}"' if base else 'realm="mcp"')
    body = {"error": "invalid_token", "error_description": str(error)}
    return JSONResponse(body, 401, {"WWW-Authenticate": f"Bearer {', '.join(parts)}"})
