from typing import Literal

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt


class OperationsSettings(BaseModel):
    max_pending_bytes: PositiveInt = 64 * 1024 * 1024
    metrics_token: str | None = Field(default=None, min_length=16, repr=False)
    log_requests: Literal["problems", "all"] = "problems"
    slow_request_seconds: PositiveFloat = 1
