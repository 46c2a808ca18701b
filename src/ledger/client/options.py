"""The keyword arguments that many calls share. The wire types check them when a call is made."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypedDict

from ledger.client.schema import ConfidenceLevel
from ledger.wire import beliefs
from ledger.wire.common import Visibility

When = date | str
"""A `datetime` with an offset, a `date` (midnight UTC), or RFC 3339 text."""
Confidence = float | beliefs.ConfidenceLevel | ConfidenceLevel
Metadata = Mapping[str, Any]


class Once(TypedDict, total=False):
    """A write. Your own key makes it safe to repeat from another process too."""

    idempotency_key: str | None


class ByUser(TypedDict, total=False):
    user_id: str | None


class ByAgent(TypedDict, total=False):
    agent_id: str | None


class AsOf(TypedDict, total=False):
    as_of: When | None
    as_of_position: int | None


class Limited(TypedDict, total=False):
    limit: int | None


class Sharing(TypedDict, total=False):
    shared: bool


class Between(TypedDict, total=False):
    from_: When | None
    to: When | None


class Scoped(ByUser, ByAgent): ...


class Change(Scoped, Once): ...


class Owned(Scoped, Sharing): ...


class Past(Scoped, AsOf): ...


class Listing(Past, Limited): ...


class Reasoned(Change, total=False):
    reason: str | None


class Validity(TypedDict, total=False):
    """A left-out `valid_from` is now; None is an unknown start."""

    confidence: Confidence | None
    valid_from: When | None
    valid_to: When | None


class Filing(TypedDict, total=False):
    project: str | None
    tags: Sequence[str]
    pinned: bool
    metadata: Metadata
    visibility: Visibility
