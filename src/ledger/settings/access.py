"""The settings for tokens, OAuth and rate limits."""

from pydantic import BaseModel, Field, FilePath, NonNegativeFloat, PositiveInt


class AccessSettings(BaseModel):
    jwt_secret: str | None = Field(
        default=None,
        min_length=32,
        repr=False,
        description="A shared secret of 32 characters or more.",
    )
    jwt_public_key_file: FilePath | None = Field(
        default=None, description="A public key in PEM, in place of a secret."
    )
    jwt_algorithm: str | None = Field(
        default=None,
        description="The only one accepted: by default `HS256` with a secret, `RS256` with a key.",
    )
    jwt_issuer: str | None = Field(
        default=None, description="The `iss` of tokens. JWTs require it."
    )
    jwt_audience: str | None = Field(
        default=None, description="The `aud` of tokens. JWTs require it."
    )

    rate_limit_per_second: NonNegativeFloat = Field(
        default=0, description="Requests for each credential, in each worker. 0 is no limit."
    )
    rate_limit_burst: PositiveInt | None = Field(
        default=None, description="Requests that may come at once. By default, the rate."
    )
