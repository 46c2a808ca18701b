"""What all events share. The fields and defaults of an event class are its stored format."""

from hashlib import sha256
from typing import ClassVar, TypedDict

from msgspec import Struct

from ledger.domain.core.scope import Owner
from ledger.wire.common import MergedFrom, Record, WrittenBy
from ledger.wire.time import Time

SALT_BYTES = 16


class Actor(Struct, frozen=True, omit_defaults=True, gc=False):
    key_id: str | None = None
    user_id: str | None = None
    agent_id: str | None = None
    request_id: str | None = None
    merged_from: MergedFrom | None = None


_UNKNOWN = Actor()


class Event(Struct, kw_only=True, omit_defaults=True):
    """Something decided about exactly one record. The writer fills in `actor` and `import_key`."""

    TYPE: ClassVar[str]
    VERSION: ClassVar[int] = 1
    STARTS_RECORD: ClassVar[bool] = False

    id: str
    owner: Owner
    actor: Actor = _UNKNOWN
    import_key: str | None = None

    def upcast(self) -> "Event":
        """This event in the next version, if any. The class of a replaced version overrides it."""
        return self


class RecordFields(TypedDict):
    id: str
    position: int
    recorded_at: Time
    user_id: str | None
    agent_id: str | None
    written_by: WrittenBy


class Entry(Struct, frozen=True):
    """An event in its place in the log."""

    position: int
    record: int
    recorded_at: Time
    event: Event

    @property
    def written_by(self) -> WrittenBy:
        actor = self.event.actor
        return WrittenBy(actor.key_id, actor.user_id, actor.agent_id, actor.merged_from)

    def record_fields(self) -> RecordFields:
        """What every record takes from its first event."""
        return {
            "id": self.event.id,
            "position": self.position,
            "recorded_at": self.recorded_at,
            "user_id": self.event.owner.user_id,
            "agent_id": self.event.owner.agent_id,
            "written_by": self.written_by,
        }


def first_recorded_at(record: Record) -> Time:
    """For a merged record, its time in the log that it came from."""
    origin = record.written_by.merged_from
    return record.recorded_at if origin is None else origin.recorded_at


def is_merged_from(log: str, record: Record) -> bool:
    origin = record.written_by.merged_from
    return origin is not None and origin.log == log


def body_hash(salt: bytes, body: bytes) -> bytes:
    return sha256(salt + body).digest()
