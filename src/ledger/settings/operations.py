"""The settings for running a server."""

from typing import Literal

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt


class OperationsSettings(BaseModel):
    max_pending_bytes: PositiveInt = Field(
        default=64 * 1024 * 1024,
        description="Request bodies that a worker holds, beyond the first 64 KiB of each. Two of "
        "the largest always fit. Unread replies get as much again.",
    )
    metrics_token: str | None = Field(
        default=None,
        min_length=16,
        repr=False,
        description="A token of 16 characters or more, which turns on `/metrics`.",
    )
    traces_url: str | None = Field(
        default=None,
        pattern=r"^https?://\S+$",
        repr=False,
        description="An OTLP/HTTP collector, to which a server sends its spans.",
    )
    log_requests: Literal["problems", "all"] = Field(
        default="problems",
        description="`problems` logs 5xx and slow requests, and `all` logs every one.",
    )
    slow_request_seconds: PositiveFloat = Field(default=1, description="What counts as slow.")
