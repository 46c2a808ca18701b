"""Shapes that all capabilities share."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from ledger.wire.time import Time

T = TypeVar("T")

ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}"

Json = Any
Name = Annotated[str, Meta(min_length=1, extra={"name": True})]
"""Compared exactly, after NFC, and held to the name limit."""
Text = Annotated[str, Meta(min_length=1)]
Id = Annotated[str, Meta(pattern=rf"^{ID_PATTERN}(?!\n)$")]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Position = Annotated[int, Meta(ge=0, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=1000)]
Visibility = Literal["private", "matchable", "public"]


class Input(Struct, forbid_unknown_fields=True, kw_only=True):
    """A request body or query."""


class Scoped(Input, kw_only=True):
    """An input that may name a user and an agent.

    `user_id` names the owner; `agent_id` narrows the scope as the header does.
    """

    user_id: Name | None = None
    agent_id: Name | None = None


class Owned(Scoped, kw_only=True):
    """Input that makes a record. With `shared`, the record belongs to no agent."""

    shared: bool = False


class Past(Scoped, kw_only=True):
    """A read that can ask for the ledger as it was."""

    as_of: Time | None = None
    as_of_position: Position | None = None


class Paged(Scoped, kw_only=True):
    cursor: Text | None = None
    limit: Limit = 100


class PagedPast(Past, kw_only=True):
    cursor: Text | None = None
    limit: Limit = 100


class Page(Struct, Generic[T]):
    items: list[T]
    next_cursor: str | None


class Items(Struct, Generic[T]):
    items: list[T]


class MergedFrom(Struct, frozen=True, gc=False):
    """The log that an event was first recorded in, with its position and its time there."""

    log: str
    position: int
    recorded_at: Time


class WrittenBy(Struct, frozen=True, omit_defaults=True, gc=False):
    """Who wrote a record. Only one that was merged from another log has `merged_from`."""

    key_id: str | None
    user_id: str | None
    agent_id: str | None
    merged_from: MergedFrom | None = None


class Record(Struct, frozen=True, kw_only=True):
    """What every record has. `position` and `recorded_at` are those of its first event."""

    id: str
    position: int
    recorded_at: Time
    user_id: str | None
    agent_id: str | None
    written_by: WrittenBy
