"""Put a belief or a memory right."""

from collections.abc import Sequence

from msgspec import UNSET, Struct
from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import BeliefAmended, BeliefAsserted
from ledger.domain.core.scope import owner_of
from ledger.domain.core.values import same
from ledger.domain.intake.review import Remedy, remedies_for
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.memories.memories import MEMORIES
from ledger.service.beliefs import beliefs
from ledger.service.engine.use_cases import reads, writes
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting, memories
from ledger.service.review import changes
from ledger.service.review.changes import ShownEvent
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief, Retraction, Supersession
from ledger.wire.common import Input, Json, Position, Text
from ledger.wire.errors import ConflictError, NotFoundError, ValidationError
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory, MemoryRetraction
from ledger.wire.time import Time

_CHANGES_SHOWN = 10


class Correction(Input, kw_only=True):
    """A person's correction of a record. `seen` is the `position` of the target that was shown."""

    remedy: Remedy
    seen: Position
    reason: Text
    value: Json = None
    valid_from: Time | None = None
    restore_previous: bool = False
    with_linked: bool = False


class TargetQuery(Input):
    """Asks for the changes after the position `seen`, or for those made at the time `done`."""

    seen: Position | None = None
    done: Time | None = None


class Correctable(Struct, frozen=True):
    """A record, with what correcting it would touch.

    A retraction may restore `previous`, and take the `linked` turns or facts with it.

    With a memory's facts go its `held` proposals.
    """

    record: Belief | Memory
    previous: Belief | None
    linked: list[Belief | Memory]
    position: int
    held: Sequence[IntakeItem] = ()

    @property
    def records(self) -> list[Belief | Memory]:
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
    return found, changes.since(view, list(records.values()), query.seen, _CHANGES_SHOWN)


@writes("review.correct")
def correct(write: Write, record_id: str, command: Correction) -> Time:
    """Gives the time at which it was done."""
    view = write.view()
    found = _target(view, record_id)
    record = found.record
    write.scope.require_change(record)
    if _version(found) != _version(_then(view, record_id, command.seen)):
        raise ConflictError("it has changed since you looked")
    if command.remedy not in remedies_for(record, write.caller.credential.role, write.scope):
        raise ConflictError(f"as it stands, you cannot {command.remedy} it")
    reason, with_linked = command.reason, command.with_linked
    if isinstance(record, Memory):
        forget = MemoryRetraction(reason=reason, with_facts=with_linked)
        memories.retract.function(write, record_id, forget)
    elif command.remedy == "retract":
        retraction = Retraction(
            reason=reason, restore_previous=command.restore_previous, with_turns=with_linked
        )
        beliefs.retract.function(write, record_id, retraction)
    elif command.remedy in ("pin", "unpin"):
        pinned = command.remedy == "pin"
        write.emit(
            [BeliefAmended(id=record_id, owner=owner_of(record), pinned=pinned, reason=reason)]
        )
    else:
        _supersede(write, record, command)
    return write.now


def _supersede(write: Write, belief: Belief, command: Correction) -> None:
    """The new value's source is `human`, so no model replaces it unasked."""
    if same(command.value, belief.value):
        raise ValidationError("is the value that it has already", field="value")
    supersession = Supersession(
        value=command.value,
        correction=command.remedy == "correct",
        valid_from=command.valid_from or UNSET,
        reason=command.reason,
    )
    _id, events = beliefs.succession(write, belief, supersession)
    write.emit([replace(e, source="human") if isinstance(e, BeliefAsserted) else e for e in events])


def _target(view: View, record_id: str) -> Correctable:
    if (belief := view.find(BELIEFS, record_id)) is not None:
        turns = filter(None, (view.find(MEMORIES, one) for one in belief.derived_from))
        previous = view.find(BELIEFS, belief.supersedes or "")
        return Correctable(
            belief,
            previous if previous and previous.status != "retracted" else None,
            [one for one in turns if one.status != "retracted" and view.scope.sees(one)],
            view.position,
        )
    if (memory := view.find(MEMORIES, record_id)) is None:
        raise NotFoundError(f"no belief or memory has the id {record_id}; it may have been erased")
    drawn = sorted(forgetting.drawn_from(view, memory), key=lambda one: one.position)
    facts = (one for one in drawn if isinstance(one, Belief) and one.status != "retracted")
    return Correctable(memory, None, [*facts], view.position, forgetting.held_among(drawn))


def _then(view: View, record_id: str, seen: int) -> Correctable:
    return _target(view.at_position(seen, "seen"), record_id)


def _version(found: Correctable) -> list[object]:
    """A repeat or a recall changes nothing that a correction depends on."""
    return [
        *((one.id, one.status, one.superseded_by, one.pinned) for one in found.records),
        *((one.valid_to, one.project) for one in found.records if isinstance(one, Belief)),
        *(one.id for one in found.held),
    ]
