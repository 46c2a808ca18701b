"""What a server and its clients must agree on for one call."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, TypeVar

from msgspec import Struct

T = TypeVar("T")

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
JSON = "application/json"


@dataclass(frozen=True, eq=False)
class Endpoint(Generic[T]):
    """One call of the API: its method, path, input and reply.

    A last `{name}` or `{key}` in the path may have slashes.

    takes: the body or the query. Plain `Input` has no fields.
    unless_created: the status when the write made no record, if that differs.
    etag: the reply can be cached, and asked for again with `If-None-Match`.
    summary: for OpenAPI, in place of the use case's.
    """

    method: Method
    path: str
    takes: type[Struct]
    gives: type[T]
    status: int = 200
    unless_created: int | None = None
    etag: bool = False
    media_type: str = JSON
    summary: str | None = None

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @cached_property
    def parameters(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", self.path)

    @property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")
