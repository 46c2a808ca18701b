"""The log, and the state of the read models built from it."""

from bisect import bisect_right
from operator import itemgetter
from typing import TYPE_CHECKING, ClassVar, Literal, Self, cast

from msgspec import Struct, field
from msgspec.structs import asdict

from ledger.wire.codec import decode_leniently
from ledger.wire.common import Input, Limit, Name, Position, Text
from ledger.wire.extraction import ExtractorStatus
from ledger.wire.recall import EmbedderStatus
from ledger.wire.subscriptions import Subscription
from ledger.wire.time import Time

if TYPE_CHECKING:
    from ledger.wire.events import EventBody, LogErased


class EventLine(Struct, frozen=True):
    """One event, as in an export. An erased one has null `salt` and `body`.

    `record` is the position of the first event about the same record. `body` is JSON, whose
    fields `EventBodies` gives for each `type`.
    """

    position: int
    record: int
    type: str
    version: int
    recorded_at: Time
    body_hash: str
    salt: str | None
    body: str | None

    @property
    def data(self) -> "EventBody | None":
        """The body, as its class in `ledger.events`. A type that is too new is an `EventBody`."""
        from ledger.wire.events import BY_TYPE, EventBody

        shape = BY_TYPE.get(self.type, EventBody)
        return None if self.body is None else decode_leniently(shape, self.body)


class Erased(EventLine, frozen=True):
    """A `log.erased` event, which says what a copy of the data must drop.

    The erased ids and names are gone, so it names positions. A record is always erased whole.
    A row must therefore go if the `record` of the event that it came from is among them.
    """

    TYPE: ClassVar[str] = "log.erased"

    positions: list[tuple[int, int]]
    """Ranges, each with its first and last position, in order."""
    reference: str | None

    @classmethod
    def of(cls, line: EventLine) -> Self:
        body = cast("LogErased", line.data)
        return cls(**asdict(line), positions=body.positions, reference=body.reference)

    def covers(self, record: int) -> bool:
        """Whether the record, or the event at this position, was erased."""
        place = bisect_right(self.positions, record, key=itemgetter(0))
        return place > 0 and record <= self.positions[place - 1][1]


class HistoryLine(Struct, frozen=True):
    """An event line without its salt."""

    position: int
    record: int
    type: str
    version: int
    recorded_at: Time
    body_hash: str
    body: str | None


class EventQuery(Input):
    """Which events to read.

    A subscription gives its name as `subscription`. It is then refused with 409 if the log has
    lost events that it had read.
    """

    after: Position = 0
    limit: Limit = 100
    types: Text | None = None
    user_id: Name | None = None
    subscription: Name | None = None


class EventPage(Struct, frozen=True):
    """Events in order. No other event up to `read_to` passes the filter."""

    items: list[EventLine]
    read_to: int


class ProjectionStatus(Struct, frozen=True):
    """How far a read model has come.

    `position` is how far reads are served; `rebuild_position`, how far a rebuild has come.
    """

    position: int
    state: Literal["live", "catching_up", "rebuilding", "failed"]
    rebuild_position: int | None = None
    error: str | None = None


class LedgerStatus(Struct, frozen=True):
    tenant: str
    position: int
    projections: dict[str, ProjectionStatus]
    embedder: EmbedderStatus | None = None
    extractor: ExtractorStatus | None = None
    subscriptions: dict[str, Subscription] = field(default_factory=dict)


class Health(Struct, frozen=True):
    status: Literal["ok"]
    version: str
