"""JSON Web Tokens, signed by the operator's own backend."""

from typing import Annotated

import jwt
from msgspec import Meta, Struct

from ledger.domain.core.inputs import check, from_values
from ledger.settings import Settings
from ledger.wire.common import Name
from ledger.wire.errors import AuthenticationError, ValidationError
from ledger.wire.keys import Role


class Claims(Struct):
    tenant: Name
    role: Role
    exp: Annotated[float, Meta(ge=0, le=1e11)]
    iat: Annotated[float, Meta(ge=0, le=1e11)] = 0
    sub: str | None = None
    user_id: Name | None = None
    agent_id: Name | None = None


class Verifier:
    """Verifies JWTs.

    One algorithm is fixed by the settings, so a token cannot choose how it is checked.
    """

    def __init__(self, settings: Settings) -> None:
        secret, key_file = settings.jwt_secret, settings.jwt_public_key_file
        if secret and key_file:
            raise ValidationError("set this or a public key, not both", field="LEDGER_JWT_SECRET")
        for name in ("issuer", "audience"):
            if getattr(settings, f"jwt_{name}") is None:
                raise ValidationError("must be set for JWT", field=f"LEDGER_JWT_{name.upper()}")
        self._settings = settings
        self._algorithm = settings.jwt_algorithm or ("HS256" if secret else "RS256")
        try:
            algorithm = jwt.get_algorithm_by_name(self._algorithm)
            self._key = algorithm.prepare_key(key_file.read_bytes() if key_file else secret)
        except (NotImplementedError, OSError, TypeError, ValueError, jwt.PyJWTError):
            raise ValidationError(
                f"{self._algorithm} is unknown, or does not fit the key",
                field="LEDGER_JWT_ALGORITHM",
            ) from None

    def claims(self, token: str) -> Claims:
        """The caller checks `exp`, by the ledger's clock and at every use."""
        try:
            given = jwt.decode(
                token,
                self._key,
                [self._algorithm],
                issuer=self._settings.jwt_issuer,
                audience=self._settings.jwt_audience,
                options={"verify_exp": False, "verify_iat": False},
            )
            claims = from_values(Claims, given)
            check(claims, self._settings.limits)
        except (jwt.PyJWTError, ValidationError, RecursionError) as error:
            raise AuthenticationError(f"the token is not valid: {error}") from None
        return claims
