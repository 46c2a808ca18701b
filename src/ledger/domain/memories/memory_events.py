"""What can happen to a memory, and the state that follows."""

from msgspec import field
from msgspec.structs import asdict, replace

from ledger.domain.core.events import Entry, Event
from ledger.wire.common import Json, Visibility
from ledger.wire.memories import Link, Memory, MemoryType, TurnRole
from ledger.wire.recall import Reinforcement
from ledger.wire.time import Time


class MemoryRecordedV1(Event, kw_only=True):
    TYPE = "memory.recorded"
    STARTS_RECORD = True

    content: str
    memory_type: MemoryType
    importance: float
    stability: float
    decay_days: float | None
    occurred_at: Time
    thread: str | None = None
    speaker: str | None = None
    pinned: bool = False
    tags: tuple[str, ...] = ()
    project: str | None = None
    metadata: dict[str, Json] = field(default_factory=dict)
    visibility: Visibility = "private"
    summarises: tuple[str, ...] = ()
    access_count: int = 0
    """With `last_accessed_at`, the use that it had in the system that it was imported from."""
    last_accessed_at: Time | None = None

    def upcast(self) -> Event:
        return MemoryRecorded(**asdict(self))


class MemoryRecorded(MemoryRecordedV1, kw_only=True):
    VERSION = 2

    utc_offset_minutes: int | None = None

    def upcast(self) -> Event:
        return self


class TurnRecordedV1(MemoryRecordedV1, kw_only=True):
    """A message, or one part of a long one.

    conversation: a hash of the request's owner and thread, so a group chat is one.
    place: counts that conversation's turns from 0. A turn's parts and edits share one.
    digest: a hash of who said what.
    resent: its request opened the conversation, or began by repeating stored turns.
    from_start: release 1.1.0 set this when a request began with the first turn.
    replaces: it is an edit, for which the version before was retracted.
    extract: it is to be sent to the extractor unasked.
    own_user, named: the message had a `user_id`, or a `name`.
    """

    TYPE = "memory.turn_recorded"

    role: TurnRole
    message_id: str | None = None
    first_position: int | None = None
    conversation: str
    place: int
    digest: str
    from_start: bool = False
    resent: bool = False
    replaces: bool = False
    extract: bool = False
    own_user: bool = False
    named: bool = False

    def upcast(self) -> Event:
        return TurnRecorded(**asdict(self))


class TurnRecorded(TurnRecordedV1, kw_only=True):
    """A message, or one part of a long one.

    evidence: the positions of the records that a reply saw, as `replies.pack` writes them.
        It names nothing else of them, so it can outlive them.
    """

    VERSION = 2

    # A field that has its default is left out of the body, and most turns have these.
    memory_type: MemoryType = "episodic"
    importance: float = 0.5
    stability: float = 0.3
    decay_days: float | None = 30.0
    utc_offset_minutes: int | None = None
    model: str | None = None
    evidence: str = ""
    seen_position: int | None = None
    seen_position_inferred: bool = False
    saw_other_users: bool = False
    answers_position: int | None = None

    def upcast(self) -> Event:
        return self


class TurnAbandoned(Event, kw_only=True):
    """The event that marks a turn as left behind.

    Its thread went on without it, after an edit or a regenerated answer.
    """

    TYPE = "memory.turn_abandoned"


class TurnResumed(Event, kw_only=True):
    """The event that takes that mark off a turn. Its thread went back to it."""

    TYPE = "memory.turn_resumed"


class MemorySuperseded(Event, kw_only=True):
    TYPE = "memory.superseded"

    superseded_by: str


class MemoryRestored(Event, kw_only=True):
    """The event that brings back a consolidated memory. Its summary is gone, so it stands again."""

    TYPE = "memory.restored"


class MemoryRetractedV1(Event, kw_only=True):
    """The event that retracts a memory.

    `by_caller` is set only where the reason is the one that consolidation gives.
    """

    TYPE = "memory.retracted"

    reason: str | None = None
    by_caller: bool = False

    def upcast(self) -> Event:
        return MemoryRetracted(**asdict(self))


class MemoryRetracted(MemoryRetractedV1, kw_only=True):
    """`forgotten`: a forget took it, so what repeats it and arrives late goes too."""

    VERSION = 2

    forgotten: bool = False

    def upcast(self) -> Event:
        return self


class MemoryExpirySet(Event, kw_only=True):
    """The event that sets when a memory expires.

    It is to be retracted at this time, or with None, no longer.
    """

    TYPE = "memory.expiry_set"

    expires_at: Time | None


class LinkRecorded(Event, kw_only=True):
    TYPE = "link.recorded"
    STARTS_RECORD = True

    from_: str = field(name="from")
    to: str
    added: float
    strength: float


class RecallRecorded(Event, kw_only=True):
    """The event that strengthens recalled memories.

    It names memories by position alone, so it can outlive them.
    """

    TYPE = "recall.recorded"
    STARTS_RECORD = True

    gains: tuple[tuple[int, float], ...]
    linked: tuple[tuple[int, ...], ...] = ()
    link_gain: float


EVENTS = (
    MemoryRecordedV1,
    MemoryRecorded,
    TurnRecordedV1,
    TurnRecorded,
    TurnAbandoned,
    TurnResumed,
    MemorySuperseded,
    MemoryRestored,
    MemoryRetractedV1,
    MemoryRetracted,
    MemoryExpirySet,
)
_OF_A_TURN = tuple(
    name
    for name in TurnRecorded.__struct_fields__[len(Event.__struct_fields__) :]
    if name in Memory.__struct_fields__
)


def evolve(memory: Memory | None, entry: Entry) -> Memory:
    event = entry.event
    if isinstance(event, TurnRecorded):
        return Memory(**_record_of(entry, _OF_A_TURN))
    if isinstance(event, MemoryRecorded):
        return Memory(**_record_of(entry))
    assert memory is not None
    match event:
        case MemorySuperseded(superseded_by=summary):
            return replace(memory, status="superseded", superseded_by=summary)
        case MemoryRestored():
            return replace(memory, status="active", superseded_by=None)
        case TurnAbandoned() | TurnResumed():
            return replace(memory, abandoned=isinstance(event, TurnAbandoned))
        case MemoryExpirySet():
            return memory
    assert isinstance(event, MemoryRetracted)
    return replace(memory, status="retracted", superseded_by=None)


def evolve_link(_link: Link | None, entry: Entry) -> Link:
    return Link(**_record_of(entry))


def evolve_recall(_recall: Reinforcement | None, entry: Entry) -> Reinforcement:
    return Reinforcement(**_record_of(entry))


def _record_of(entry: Entry, own: tuple[str, ...] = ()) -> dict[str, Json]:
    """The fields of a record that has these of its first event's own fields, or else all."""
    event = entry.event
    own = own or event.__struct_fields__[len(Event.__struct_fields__) :]
    return {
        "id": event.id,
        "position": entry.position,
        "recorded_at": entry.recorded_at,
        "user_id": event.owner.user_id,
        "agent_id": event.owner.agent_id,
        "written_by": entry.written_by,
        **{name: getattr(event, name) for name in own},
    }
