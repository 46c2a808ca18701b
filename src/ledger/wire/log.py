"""The log, and the state of the read models built from it."""

from typing import Literal

from msgspec import Struct

from ledger.wire.common import Input, Limit, Position
from ledger.wire.extraction import ExtractorStatus
from ledger.wire.recall import EmbedderStatus
from ledger.wire.time import Time


class EventLine(Struct, frozen=True):
    """One event, as in an export. An erased one has null `salt` and `body`."""

    position: int
    record: int
    type: str
    version: int
    recorded_at: Time
    body_hash: str
    salt: str | None
    body: str | None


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
    after: Position = 0
    limit: Limit = 100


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


class Health(Struct, frozen=True):
    status: Literal["ok"]
    version: str
