"""Put a belief, a memory or a relationship right, or forget it."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import BeliefAmended
from ledger.domain.beliefs.items import is_session_item
from ledger.domain.core.scope import owner_of
from ledger.domain.core.values import same
from ledger.domain.corrections.forgetting import is_standing
from ledger.domain.intake.review import Remedy, remedies_for
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.memories.memories import MEMORIES
from ledger.service.beliefs import beliefs, relationships
from ledger.service.corrections import corrections
from ledger.service.engine.use_cases import reads, writes
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting, memories
from ledger.service.review import changes
from ledger.service.review.changes import ShownEvent
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief, Retraction
from ledger.wire.common import Input, Json, Position, Text
from ledger.wire.corrections import NewCorrection
from ledger.wire.errors import ConflictError, NotFoundError, ValidationError
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory, MemoryRetraction
from ledger.wire.relationships import Relationship, RelationshipRetraction
from ledger.wire.time import Time

_CHANGES_SHOWN = 10

Target = Belief | Memory | Relationship


class Correction(Input, kw_only=True):
    """A person's correction of a record. `seen` is the `position` of the target that was shown."""

    remedy: Remedy
    seen: Position
    reason: Text
    value: Json = None
    valid_from: Time | None = None
    restore_previous: bool = False


class TargetQuery(Input):
    """Asks for the changes after the position `seen`, or for those made at the time `done`."""

    seen: Position | None = None
    done: Time | None = None


class Correctable(Struct, frozen=True):
    """A record, with what correcting it would touch.

    A retraction may restore `previous`.

    Forgetting takes the `linked` records with it, and turns down the `held` proposals. The
    `loosened` facts stay, although a turn that they came from goes.
    """

    record: Target
    previous: Belief | None
    position: int
    linked: Sequence[Target] = ()
    held: Sequence[IntakeItem] = ()
    loosened: Sequence[Belief] = ()
    session_items: int = 0

    @property
    def records(self) -> list[Target]:
        return [self.record, *filter(None, [self.previous]), *self.linked]


@reads("writer")
def target(view: View, record_id: str, query: TargetQuery) -> tuple[Correctable, list[ShownEvent]]:
    """Read a record with all that a correction of it could touch."""
    found = _target(view, record_id)
    if query.done is not None:
        made = changes.made_at(view, query.done)
        return found, made if any(one.record.id == record_id for one in made) else []
    if query.seen is None:
        return found, []
    records = {one.id: one for one in _then(view, record_id, query.seen).records + found.records}
    # The reason for a change is kept with the value that it brought.
    if isinstance(found.record, Belief) and found.record.superseded_by:
        successor = view.find(BELIEFS, found.record.superseded_by)
        records |= {successor.id: successor} if successor else {}
    return found, changes.since(view, list(records.values()), query.seen, _CHANGES_SHOWN)


@writes("review.correct")
def correct(write: Write, record_id: str, command: Correction) -> Time:
    """Gives the time at which it was done."""
    view = write.view()
    found = _target(view, record_id)
    record = found.record
    write.scope.require_change(record)
    then = _then(view, record_id, command.seen)
    if _version(found, command.remedy) != _version(then, command.remedy):
        raise ConflictError("it has changed since you looked")
    if command.remedy not in remedies_for(record, write.caller.credential.role, write.scope):
        raise ConflictError(f"as it stands, you cannot {command.remedy} it")
    reason = command.reason
    if command.remedy == "forget":
        forgetting.forget(write, record, reason)
    elif command.remedy == "retract":
        _retract(write, record, command)
    elif command.remedy in ("pin", "unpin"):
        pinned = command.remedy == "pin"
        write.emit(
            [BeliefAmended(id=record_id, owner=owner_of(record), pinned=pinned, reason=reason)]
        )
    else:
        _supersede(write, record, command)
    return write.now


def _retract(write: Write, record: Target, command: Correction) -> None:
    reason = command.reason
    if isinstance(record, Memory):
        memories.retract.function(write, record.id, MemoryRetraction(reason=reason))
    elif isinstance(record, Relationship):
        relationships.retract.function(write, record.id, RelationshipRetraction(reason=reason))
    else:
        retraction = Retraction(reason=reason, restore_previous=command.restore_previous)
        beliefs.retract.function(write, record.id, retraction)


def _supersede(write: Write, record: Target, command: Correction) -> None:
    """A form that is sent with the value that it showed is a slip."""
    if isinstance(record, Belief) and same(command.value, record.value):
        raise ValidationError("is the value that it has already", field="value")
    correction = NewCorrection(
        id=record.id,
        value=command.value,
        changed=command.remedy == "replace",
        valid_from=command.valid_from,
        reason=command.reason,
    )
    corrections.correct.function(write, correction)


def _target(view: View, record_id: str) -> Correctable:
    record = (
        view.find(BELIEFS, record_id)
        or view.find(MEMORIES, record_id)
        or view.find(RELATIONSHIPS, record_id)
    )
    if record is None:
        raise NotFoundError(
            f"no belief, memory or relationship has the id {record_id}; it may have been erased"
        )
    previous = view.find(BELIEFS, record.supersedes or "") if isinstance(record, Belief) else None
    plan = forgetting.plan(view, record)
    going = [other for other in plan.taken if other.id != record_id and is_standing(other)]
    return Correctable(
        record,
        previous if previous and previous.status != "retracted" else None,
        view.position,
        [other for other in going if isinstance(other, Target) and not is_session_item(other)],
        [other for other in going if isinstance(other, IntakeItem)],
        [fact for fact in plan.loosened if is_standing(fact)],
        sum(map(is_session_item, going)),
    )


def _then(view: View, record_id: str, seen: int) -> Correctable:
    return _target(view.at_position(seen, "seen"), record_id)


def _version(found: Correctable, remedy: Remedy) -> list[object]:
    """A repeat or a recall changes nothing that a correction depends on."""
    if remedy != "forget":
        found = replace(found, linked=(), held=())
    return [*map(_state, found.records), *(item.id for item in found.held)]


def _state(record: Target) -> tuple[object, ...]:
    if isinstance(record, Relationship):
        return record.id, record.status, record.valid_to
    state = (record.id, record.status, record.superseded_by, record.pinned)
    return (*state, record.valid_to, record.project) if isinstance(record, Belief) else state
