"""Settings of the model that proposes facts."""

from collections.abc import Callable

from pydantic import (
    BaseModel,
    Field,
    JsonValue,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)

ChatFunction = Callable[[list[dict[str, str]]], object]
"""Takes chat messages, each with a `role` and `content`, and gives the reply's text."""


class ExtractionSettings(BaseModel):
    extractor: str | ChatFunction | None = Field(
        default=None,
        description="The name of the model that proposes facts from messages. By default there is "
        "none, and no facts are drawn.",
    )
    extractor_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        repr=False,
        validate_default=True,
        description="The OpenAI-compatible endpoint that serves the extractor.",
    )
    extractor_api_key: SecretStr | None = Field(
        default=None, description="The API key for the extractor's endpoint."
    )
    extractor_api_key_header: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z0-9_-]+$",
        description="The header that carries that key, such as `api-key` for Azure. By default "
        "the key is sent as a bearer token.",
    )
    extractor_options: dict[str, JsonValue] = Field(
        default_factory=dict,
        description="Fields to add to each request to the extractor's endpoint, as in "
        '`{"max_tokens": 2000, "temperature": 0.2}`. A field that is `null` is not sent.',
    )
    extractor_gather_seconds: float = Field(
        default=10,
        ge=0,
        le=3600,
        description="How long a thread must be quiet before its new turns go to the extractor. "
        "No turn waits more than six times as long, and `wait` sends them at once.",
    )
    extractor_run_tokens: int = Field(
        default=2000,
        ge=200,
        description="How many tokens of new turns go into one call to the extractor, counting "
        "three bytes as a token.",
    )
    extractor_calls: PositiveInt = Field(
        default=4,
        description="How many calls to the extractor one process makes at once. A call that a "
        "client is waiting for may go beyond that.",
    )
    extractor_timeout_seconds: float = Field(
        default=60, gt=0, le=3600, description="How long one call to the extractor may take."
    )
    extractor_wait_seconds: float = Field(
        default=20,
        gt=0,
        le=3600,
        description="How long `add` waits for the facts, if you give it `wait`.",
    )

    @field_validator("extractor")
    @classmethod
    def _none_is_off(cls, chosen: str | ChatFunction | None) -> str | ChatFunction | None:
        if not isinstance(chosen, str):
            return chosen
        return None if chosen.strip().lower() in ("", "none") else chosen.strip()

    @field_validator("extractor_options")
    @classmethod
    def _not_the_ledgers_own(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if own := sorted(options.keys() & {"model", "messages", "stream"}):
            raise ValueError(f"the ledger sets {own[0]} itself")
        return options

    @field_validator("extractor_url")
    @classmethod
    def _needed_by_a_name(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None and isinstance(info.data.get("extractor"), str):
            raise ValueError("the extractor needs an endpoint, as in http://127.0.0.1:11434/v1")
        return url
