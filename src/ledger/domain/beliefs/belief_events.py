"""What can happen to a belief, and the state that follows."""

from typing import Any

from msgspec import UNSET, UnsetType, field
from msgspec.structs import asdict, fields, replace

from ledger.domain.core.events import Entry, Event
from ledger.wire.beliefs import Belief, Cardinality, KnowledgeMark, Source, Status
from ledger.wire.common import Json, Visibility
from ledger.wire.time import Time


class BeliefAsserted(Event, kw_only=True):
    TYPE = "belief.asserted"
    STARTS_RECORD = True

    subject: str
    predicate: str
    value: Json
    confidence: float
    valid_from: Time | None
    valid_to: Time | None = None
    source: Source
    derived_from: tuple[str, ...] = ()
    provenance: Json = None
    project: str | None = None
    tags: tuple[str, ...] = ()
    pinned: bool = False
    metadata: dict[str, Json] = field(default_factory=dict)
    visibility: Visibility = "private"
    cardinality: Cardinality = "many"
    supersedes: str | None = None
    restates: str | None = None
    knowledge: KnowledgeMark | None = None
    extractor: str | None = None
    proposal_id: str | None = None
    said_at: Time | None = None


class BeliefAmended(Event, kw_only=True):
    """The event that changes a belief's attributes.

    Each attribute that is present takes its new value.
    """

    TYPE = "belief.amended"

    confidence: float | UnsetType = UNSET
    source: Source | UnsetType = UNSET
    derived_from: tuple[str, ...] | UnsetType = UNSET
    provenance: Json | UnsetType = UNSET
    project: str | UnsetType | None = UNSET
    tags: tuple[str, ...] | UnsetType = UNSET
    pinned: bool | UnsetType = UNSET
    metadata: dict[str, Json] | UnsetType = UNSET
    visibility: Visibility | UnsetType = UNSET
    knowledge: KnowledgeMark | UnsetType = UNSET
    said_at: Time | UnsetType = UNSET
    reason: str | None = None

    def changes(self) -> dict[str, Json]:
        return {name: new for name in _ATTRIBUTES if (new := getattr(self, name)) is not UNSET}


class BeliefReinforced(BeliefAmended, kw_only=True):
    TYPE = "belief.reinforced"


class BeliefSuperseded(Event, kw_only=True):
    """The event that ends a belief in favour of a newer one. The world changed at `valid_to`."""

    TYPE = "belief.superseded"

    superseded_by: str
    valid_to: Time
    reason: str | None = None


class BeliefCorrected(Event, kw_only=True):
    """The event that replaces a wrong belief. It was never true."""

    TYPE = "belief.corrected"

    superseded_by: str
    reason: str | None = None


class BeliefRetractedV1(Event, kw_only=True):
    TYPE = "belief.retracted"

    reason: str | None = None
    undone: bool = False

    def upcast(self) -> Event:
        return BeliefRetracted(**asdict(self))


class BeliefRetracted(BeliefRetractedV1, kw_only=True):
    """`forgotten`: a forget took it, so what repeats it and arrives late goes too."""

    VERSION = 2

    forgotten: bool = False

    def upcast(self) -> Event:
        return self


class BeliefEnded(Event, kw_only=True):
    """The event that ends a belief.

    It stopped holding at `valid_to`, and nothing took its place.
    """

    TYPE = "belief.ended"

    valid_to: Time


class BeliefRestored(Event, kw_only=True):
    """The event that puts a belief back as it was.

    What an extractor did to it is undone, so these are as they were.
    """

    TYPE = "belief.restored"

    status: Status
    valid_to: Time | None
    superseded_by: str | None
    ended: bool
    derived_from: tuple[str, ...]
    confidence: float
    said_at: Time | None
    reinforcements: int


EVENTS = (
    BeliefAsserted,
    BeliefAmended,
    BeliefReinforced,
    BeliefSuperseded,
    BeliefCorrected,
    BeliefRetractedV1,
    BeliefRetracted,
    BeliefEnded,
    BeliefRestored,
)

_UNFILLED: dict[str, Any] = {one.name: None for one in fields(Belief) if one.required}
_BLANK = Belief(**_UNFILLED)
_NO_ATTRIBUTES = (*Event.__struct_fields__, "reason")
_ATTRIBUTES = [n for n in BeliefAmended.__struct_fields__ if n not in _NO_ATTRIBUTES]
_RESTORED = [n for n in BeliefRestored.__struct_fields__ if n not in Event.__struct_fields__]


def evolve(belief: Belief | None, entry: Entry) -> Belief:
    event = entry.event
    if isinstance(event, BeliefAsserted):
        return _asserted(event, entry)
    assert belief is not None
    match event:
        case BeliefReinforced():
            return replace(belief, reinforcements=belief.reinforcements + 1, **event.changes())
        case BeliefAmended():
            return replace(belief, **event.changes())
        case BeliefSuperseded(superseded_by=successor, valid_to=end):
            return replace(belief, status="superseded", superseded_by=successor, valid_to=end)
        case BeliefCorrected(superseded_by=successor):
            return replace(belief, status="superseded", superseded_by=successor, corrected=True)
        case BeliefEnded(valid_to=end):
            return replace(belief, ended=True, valid_to=end)
        case BeliefRestored():
            return replace(belief, corrected=False, **{n: getattr(event, n) for n in _RESTORED})
    assert isinstance(event, BeliefRetracted)
    return replace(belief, status="retracted", undone=event.undone)


def _asserted(event: BeliefAsserted, entry: Entry) -> Belief:
    """In two steps: Python passes more than 15 keywords in a dict, which takes twice as long."""
    claimed = replace(
        _BLANK,
        id=event.id,
        position=entry.position,
        recorded_at=entry.recorded_at,
        user_id=event.owner.user_id,
        agent_id=event.owner.agent_id,
        written_by=entry.written_by,
        subject=event.subject,
        predicate=event.predicate,
        value=event.value,
        confidence=event.confidence,
        valid_from=event.valid_from,
        valid_to=event.valid_to,
        source=event.source,
    )
    return replace(
        claimed,
        derived_from=event.derived_from,
        provenance=event.provenance,
        project=event.project,
        tags=event.tags,
        pinned=event.pinned,
        metadata=event.metadata,
        visibility=event.visibility,
        cardinality=event.cardinality,
        supersedes=event.supersedes,
        restates=event.restates,
        knowledge=event.knowledge,
        extractor=event.extractor,
        proposal_id=event.proposal_id,
        said_at=event.said_at,
    )
