"""The settings for tokens, OAuth and rate limits."""

from pydantic import BaseModel, Field, FilePath, NonNegativeFloat, PositiveInt


class AccessSettings(BaseModel):
    jwt_secret: str | None = Field(
        default=None,
        min_length=32,
        repr=False,
        description="To accept JWTs, the shared secret that signs them. It needs 32 characters or "
        "more.",
    )
    jwt_public_key_file: FilePath | None = Field(
        default=None,
        description="A PEM file with the public key that checks JWTs, in place of a secret.",
    )
    jwt_algorithm: str | None = Field(
        default=None,
        description="The one algorithm that JWTs may use. By default, `HS256` with a secret and "
        "`RS256` with a public key.",
    )
    jwt_issuer: str | None = Field(
        default=None, description="The `iss` that a token must have. Required if you accept JWTs."
    )
    jwt_audience: str | None = Field(
        default=None, description="The `aud` that a token must have. Required if you accept JWTs."
    )

    rate_limit_per_second: NonNegativeFloat = Field(
        default=0,
        description="How many requests one credential may make in a second. Each worker counts "
        "for itself. 0 means no limit.",
    )
    rate_limit_burst: PositiveInt | None = Field(
        default=None,
        description="How many requests one credential may make at once. By default, as many as in "
        "one second.",
    )
