"""From a bearer key or JWT to a credential, within its rate limit."""

import math
from collections.abc import Callable

from ledger.domain.core.scope import Scope, require_bindable
from ledger.service.engine import callers
from ledger.service.engine.callers import Credential
from ledger.settings import Settings
from ledger.store.db.database import Database
from ledger.store.log.tenants import Head
from ledger.wire.codec import encode
from ledger.wire.errors import AuthenticationError, ConflictError, RateLimitError, ValidationError
from ledger.wire.time import SECOND

_REMEMBERED = 10_000


class Authenticator:
    """Reads API keys and JWTs, and caches the keys.

    A cached key is confirmed again by each transaction that it is used for.
    """

    def __init__(
        self,
        settings: Settings,
        database: Database,
        clock: Callable[[], int],
        open_tenant: Callable[[str], Head],
    ) -> None:
        self.cached: dict[str, Credential] = {}
        self._database = database
        self._clock = clock
        self._open_tenant = open_tenant
        self._rate = settings.rate_limit_per_second
        self._burst = settings.rate_limit_burst or math.ceil(self._rate)
        self._spent: dict[object, tuple[float, int]] = {}
        self._verifier = None
        if settings.jwt_secret or settings.jwt_public_key_file:
            from ledger.service.engine.tokens import Verifier

            self._verifier = Verifier(settings)

    def read(self, token: str) -> Credential:
        if token.count(".") == 2:
            credential = self._of_jwt(token)
        else:
            with self._database.read() as connection:
                credential = callers.read_credential(connection, token)
        if len(self.cached) >= _REMEMBERED:
            self.cached.clear()
        self.cached[token] = credential
        return credential

    def count(self, credential: Credential) -> None:
        """Charge one request to a bucket that drains at the allowed rate."""
        if not self._rate:
            return
        who, now = (credential.tenant_id, credential.key_id, credential.bound), self._clock()
        level, then = self._spent.get(who, (0.0, now))
        level = max(level - max(now - then, 0) / SECOND * self._rate, 0) + 1
        if level > self._burst:
            error = RateLimitError(f"over the limit of {self._rate:g} requests a second")
            error.retry_after = (level - self._burst) / self._rate
            raise error
        self._spent.pop(who, None)
        self._spent[who] = (level, now)
        if len(self._spent) > _REMEMBERED:
            del self._spent[next(iter(self._spent))]

    def _of_jwt(self, token: str) -> Credential:
        if self._verifier is None:
            raise AuthenticationError("this server is not set up for JWT; send an API key")
        claims = self._verifier.claims(token)
        bound, expires_at = Scope(claims.user_id, claims.agent_id), round(claims.exp * SECOND)
        try:
            require_bindable(claims.role, bound)
            callers.require_unexpired(expires_at, self._clock())
            head = self._open_tenant(claims.tenant)
        except (ValidationError, ConflictError) as error:
            raise AuthenticationError(f"the token is not valid: {error}") from None
        # A renewed token is the same credential. `sub` may be personal, so it is hashed.
        name = head.keyed_hash(encode((claims.sub, claims.role, bound)))[:12]
        credential = Credential(head.tenant_id, claims.role, bound, f"jwt_{name}", expires_at)
        if claims.user_id is not None:
            credential.issued_at = round(claims.iat * SECOND)
        return credential
