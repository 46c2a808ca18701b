from pydantic import BaseModel, Field, FilePath, NonNegativeFloat, PositiveInt


class AccessSettings(BaseModel):
    jwt_secret: str | None = Field(default=None, min_length=32, repr=False)
    jwt_public_key_file: FilePath | None = None
    jwt_algorithm: str | None = None
    jwt_issuer: str | None = None
    jwt_audience: str | None = None

    rate_limit_per_second: NonNegativeFloat = 0
    rate_limit_burst: PositiveInt | None = None
