"""The settings for running a server."""

from typing import Literal

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, field_validator

from ledger.domain.webhooks.addresses import allowed_hosts


class OperationsSettings(BaseModel):
    max_pending_bytes: PositiveInt = Field(
        default=64 * 1024 * 1024,
        description="How many bytes of request bodies a worker may hold at once, not counting the "
        "first 64 KiB of each. Two of the largest requests always fit. Replies that wait to be "
        "read may take as much again.",
    )
    metrics_token: str | None = Field(
        default=None,
        min_length=16,
        repr=False,
        description="The bearer token for `/metrics`, which is off without one. It needs 16 "
        "characters or more.",
    )
    traces_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        repr=False,
        description="The OTLP/HTTP collector to which a server sends its spans.",
    )
    log_requests: Literal["problems", "all"] = Field(
        default="problems",
        description="Which requests are logged. `problems` logs those that are slow or get a 5xx, "
        "and `all` logs every one.",
    )
    slow_request_seconds: PositiveFloat = Field(
        default=1, description="How long a request must take to be logged as slow."
    )
    webhook_allowed_hosts: str | None = Field(
        default=None,
        description="The private hosts that webhooks may call: names, addresses or networks, "
        "between commas, as in `crm.internal,10.2.0.0/16`.",
    )

    @field_validator("webhook_allowed_hosts")
    @classmethod
    def _hosts(cls, hosts: str | None) -> str | None:
        try:
            allowed_hosts(hosts)
        except ValueError:
            cause = "expected names, addresses or networks between commas, with no scheme or port"
            raise ValueError(cause) from None
        return hosts
