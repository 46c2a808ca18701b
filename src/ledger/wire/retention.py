"""Retention rules, which erase a kind of record after so many days."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ledger.wire.common import Input, Record
from ledger.wire.time import Time

RetainedKind = Literal[
    "turn", "memory", "belief", "relationship", "signal", "reminder", "decision", "intake_item"
]


class RetentionPeriod(Input, kw_only=True):
    """How long a kind of record is kept.

    `days` count from when a record was first recorded.

    The beliefs that are derived from an expired record stay, unless `with_derived` is set.
    """

    days: Annotated[int, Meta(ge=1, le=36500)]
    with_derived: bool = False


class Retention(RetentionPeriod, kw_only=True):
    kind: RetainedKind


class RetentionRule(Record, frozen=True, kw_only=True):
    kind: RetainedKind
    days: int
    with_derived: bool
    removed_at: Time | None = None


class RetentionRequest(Input, kw_only=True):
    """A request to apply the retention rules.

    A dry run may try a `rule` in place of those that are set.
    """

    dry_run: bool = False
    rule: Retention | None = None


class Expiry(Struct, frozen=True):
    """What one rule erased, or would. `held` counts the records that holds kept from it."""

    kind: RetainedKind
    days: int
    with_derived: bool
    records: int
    by_kind: dict[str, int]
    held: int


class RetentionRun(Struct, frozen=True):
    """What the retention rules erased, or would erase.

    With `more`, there was too much for one call, and another will go on.
    """

    items: list[Expiry]
    more: bool = False
    scrub_pending: bool = False
