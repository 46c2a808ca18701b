"""OAuth 2.1 for browser clients: the SDK's routes, over the ledger's grants.

Anyone may register, so registering stores nothing: a client's id is its metadata, sealed.
"""

import math
from collections.abc import Awaitable, Callable
from functools import partial

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
    construct_redirect_uri,
)
from mcp.server.auth.routes import (
    build_metadata,
    cors_middleware,
    create_auth_routes,
    create_protected_resource_routes,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from pydantic import AnyHttpUrl, AnyUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from ledger.mcp import consent
from ledger.mcp.paths import ENDPOINTS
from ledger.service.access import grants
from ledger.service.engine.ledger import Ledger
from ledger.wire.errors import AuthenticationError
from ledger.wire.time import SECOND

_KEPT = {"client_name", "redirect_uris", "token_endpoint_auth_method", "grant_types", "scope"}
_METADATA_BYTES = 1500
_REQUEST_BYTES = 64 * 1024
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_NEVER_A_CLIENT = ("javascript", "data", "file", "vbscript", "blob", "about")
_OFFLINE = "offline_access"


def create_app(ledger: Ledger, base: str) -> ASGIApp:
    # This model keeps the issuer as it is spelt, which clients compare exactly.
    urls = AuthSettings.model_validate({"issuer_url": base, "resource_server_url": None})
    issuer, provider = urls.issuer_url, Provider(ledger, base)
    options = (ClientRegistrationOptions(enabled=True), RevocationOptions(enabled=True))
    metadata = build_metadata(issuer, None, *options)
    metadata.authorization_response_iss_parameter_supported = True
    # The first route of a path serves it, so these take the place of the SDK's.
    routes = [
        _for_any_origin(
            "/.well-known/oauth-authorization-server", "GET", MetadataHandler(metadata).handle
        ),
        _for_any_origin("/token", "POST", partial(_token, provider, base)),
        Route("/authorize", partial(_authorize, provider, str(issuer)), methods=["GET", "POST"]),
        Route(consent.PATH, partial(consent.respond, ledger, str(issuer)), methods=["GET", "POST"]),
        *create_auth_routes(provider, issuer, None, *options),
    ]
    for path in ENDPOINTS:
        routes += create_protected_resource_routes(
            AnyHttpUrl(base + path), [issuer], resource_name="Cognition Ledger"
        )
    return RequestBodyLimitMiddleware(Router(routes), _REQUEST_BYTES)


def _for_any_origin(
    path: str, method: str, handle: Callable[[Request], Awaitable[Response]]
) -> Route:
    return Route(path, cors_middleware(handle, [method, "OPTIONS"]), methods=[method, "OPTIONS"])


async def _authorize(provider: "Provider", issuer: str, request: Request) -> Response:
    """A refusal that goes back to the app names the issuer too (RFC 9207)."""
    response = await AuthorizationHandler(provider).handle(request)
    location = response.headers.get("location")
    if location and not provider.is_consent_page(location):
        response.headers["location"] = construct_redirect_uri(location, iss=issuer)
    return response


async def _token(provider: "Provider", base: str, request: Request) -> Response:
    for resource in (await request.form()).getlist("resource"):
        if not _is_ours(str(resource), base):
            refusal = {"error": "invalid_target", "error_description": _resources(base)}
            return JSONResponse(refusal, 400, {"Cache-Control": "no-store"})
    response: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(request)
    return response


class _Registered(Client):
    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A native app listens on whichever port is free (RFC 8252, section 7.3)."""
        is_local = redirect_uri is not None and redirect_uri.host in _LOOPBACK
        registered = map(_without_port, self.redirect_uris or ())
        if redirect_uri and is_local and _without_port(redirect_uri) in registered:
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, ledger: Ledger, base: str) -> None:
        self._ledger = ledger
        self._base = base

    async def register_client(self, client_info: Client) -> None:
        if not all(map(_is_safe, client_info.redirect_uris or ())):
            cause = "use https, loopback or an app's own scheme, without a fragment"
            raise RegistrationError("invalid_redirect_uri", cause)
        # With the SDK's random id inside, two clients that register alike still differ.
        metadata = client_info.model_dump_json(include={"client_id", *_KEPT}).encode()
        if len(metadata) > _METADATA_BYTES:
            raise RegistrationError("invalid_client_metadata", f"over {_METADATA_BYTES} bytes")
        client_info.client_id = grants.seal(self._ledger, "client", metadata)
        client_info.client_secret = self._secret_of(client_info)

    async def get_client(self, client_id: str) -> Client | None:
        metadata = grants.unseal(self._ledger, "client", client_id)
        if metadata is None:
            return None
        client = _Registered.model_validate_json(metadata)
        client.client_id = client_id
        client.scope = f"{client.scope or ''} {_OFFLINE}"  # Every client gets a refresh token.
        client.client_secret = self._secret_of(client)
        return client

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        if not _is_ours(params.resource, self._base):
            raise AuthorizeError("invalid_target", _resources(self._base))
        return self._base + consent.path_for(self._ledger, client, params)

    def is_consent_page(self, url: str) -> bool:
        return url.startswith(f"{self._base}{consent.PATH}?")

    async def load_authorization_code(
        self, client: Client, authorization_code: str
    ) -> AuthorizationCode | None:
        found = await self._voucher("code", authorization_code)
        if found is None or found.request is None:
            return None
        asked = AuthorizationParams.model_validate_json(found.request)
        return AuthorizationCode(
            code=authorization_code,
            scopes=asked.scopes or [],
            expires_at=math.inf,  # The grant has checked that.
            client_id=found.client_id,
            code_challenge=asked.code_challenge,
            redirect_uri=asked.redirect_uri,
            redirect_uri_provided_explicitly=asked.redirect_uri_provided_explicitly,
        )

    async def exchange_authorization_code(
        self, client: Client, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange("code", authorization_code.code)

    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        found = await self._voucher("refresh", refresh_token)
        if found is None:
            return None
        # Rights come from the key, so a scope changes nothing, and a client may have its own.
        scopes = (client.scope or "").split()
        return RefreshToken(token=refresh_token, client_id=found.client_id, scopes=scopes)

    async def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange("refresh", refresh_token.token)

    async def load_access_token(self, token: str) -> AccessToken | None:
        """Only revocation asks, so one that has expired still counts."""
        client_id = await self._ledger.in_thread(partial(grants.client_of, self._ledger, token))
        return AccessToken(token=token, client_id=client_id, scopes=[]) if client_id else None

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        await self._ledger.in_thread(partial(grants.revoke, self._ledger, token.token))

    async def _voucher(self, kind: grants.TokenKind, token: str) -> grants.Voucher | None:
        return await self._ledger.in_thread(partial(grants.voucher, self._ledger, kind, token))

    async def _exchange(self, kind: grants.TokenKind, token: str) -> OAuthToken:
        try:
            new = await self._ledger.in_thread(partial(grants.exchange, self._ledger, kind, token))
        except AuthenticationError as error:
            raise TokenError("invalid_grant", str(error)) from None
        seconds = grants.ACCESS_LIFE // SECOND
        return OAuthToken(access_token=new.access, refresh_token=new.refresh, expires_in=seconds)

    def _secret_of(self, client: Client) -> str | None:
        if client.token_endpoint_auth_method == "none":
            return None
        return grants.mark(self._ledger, "secret", client.client_id)


def _is_ours(resource: str | None, base: str) -> bool:
    """Parsing evens out the case of the scheme and host, and a default port."""
    ours = {str(AnyUrl(base + path)).rstrip("/") for path in ("", *ENDPOINTS)}
    try:
        return str(AnyUrl(resource or base)).rstrip("/") in ours
    except ValueError:
        return False


def _resources(base: str) -> str:
    return f"the resource must be {' or '.join(base + path for path in ENDPOINTS)}"


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.password, uri.host, uri.path, uri.query, uri.fragment


def _is_safe(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.scheme in _NEVER_A_CLIENT:
        return False
    return uri.scheme != "http" or uri.host in _LOOPBACK
