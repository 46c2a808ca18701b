"""Adding another log's records to a log that is in use."""

from typing import Annotated

from msgspec import Meta, Struct, field

from ledger.wire.common import Id, Input, Name, Position, Scoped, Text
from ledger.wire.time import Time

MOST_EVENTS = 20_000
MOST_EARLIER = 100_000

BodyHash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}(?!\n)$")]


class ForeignEvent(Input):
    """An event of the other log, as its export has it. `last`: its record has no later event."""

    position: Position
    record: Position
    type: Name
    version: int
    recorded_at: Time
    body_hash: BodyHash
    body: Annotated[Text, Meta(extra={"any_length": True})]
    last: bool = True


class ForeignRecord(Input):
    """A record of the other log, with the hash of its first event's body."""

    position: Position
    id: Id
    body_hash: BodyHash


class NewMerge(Scoped, kw_only=True):
    """A stretch of another log, whose records become those of one user here.

    log: the other log's origin. from_user: the user's id there.
    earlier: the records of earlier stretches that these events change or refer to.
    erased: the `body_hash` of the first event of each record that the other log has erased.
    """

    log: Name
    from_user: Name | None = None
    events: Annotated[list[ForeignEvent], Meta(extra={"most": MOST_EVENTS})] = field(
        default_factory=list
    )
    earlier: Annotated[list[ForeignRecord], Meta(extra={"most": MOST_EARLIER})] = field(
        default_factory=list
    )
    erased: Annotated[list[BodyHash], Meta(extra={"most": MOST_EVENTS})] = field(
        default_factory=list
    )


class Merged(Struct):
    """What a merge did.

    added: the new records, by kind. changes: the later events that came with or after them.
    skipped: the records that an earlier merge added.
    erased, forgotten: records of earlier merges that the other log has since erased. Only an
        admin's merge erases them, and it spares what is under a hold.
    left_out: the records and changes that were not taken, by reason.
    """

    added: dict[str, int] = field(default_factory=dict)
    changes: int = 0
    skipped: int = 0
    conflicts: int = 0
    erased: int = 0
    forgotten: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
