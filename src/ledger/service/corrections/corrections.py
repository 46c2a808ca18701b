"""Forget or correct a fact, a memory or a relationship. Every edge comes through here."""

from msgspec.structs import replace

from ledger.domain.beliefs import relationships as relationship_rules
from ledger.domain.beliefs.items import is_session_item
from ledger.domain.core.inputs import check
from ledger.domain.core.lineage import CORRECTS, metadata_in_place_of
from ledger.domain.core.scope import owner_of
from ledger.domain.corrections import corrections as rules
from ledger.domain.corrections import forgetting as forgetting_rules
from ledger.domain.intake import intake
from ledger.domain.memories import memories as memory_rules
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.relationships import BETWEEN, RELATIONSHIPS
from ledger.projections.intake.intake import INTAKE, OPEN_ABOUT
from ledger.projections.memories.memories import MEMORIES
from ledger.service.beliefs import beliefs, relationships
from ledger.service.conversations import messages
from ledger.service.corrections.taking_back import take_back
from ledger.service.engine.use_cases import serves, writes
from ledger.service.engine.write import Write
from ledger.service.intake import namesakes
from ledger.service.memories import forgetting
from ledger.service.memories.echoes import terms_of
from ledger.service.memories.memories import defaults_of
from ledger.service.memories.reach import reach
from ledger.store.models.presenting import present_all
from ledger.wire import endpoints
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.conversations import Message, NewMessages
from ledger.wire.corrections import Corrected, Forgetting, Forgotten, NewCorrection
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.intake import IntakeResolution
from ledger.wire.memories import Memory, NewMemory
from ledger.wire.relationships import Relationship, RelationshipEnd, RelationshipRetraction
from ledger.wire.secrets import mask


@serves(endpoints.FORGET)
@writes("corrections.forget")
def forget(write: Write, command: Forgetting) -> Forgotten:
    """Take a fact, a memory or a relationship out of every later prompt. The log keeps it."""
    record = _record(write, command.id)
    if command.take_back:
        if command.by_model:
            forgetting_rules.require_model_may_forget(record)
        return take_back(write, record, command.reason)
    return forgetting.forget(write, record, command.reason, by_model=command.by_model)


@serves(endpoints.CORRECT)
@writes("corrections.correct")
def correct(write: Write, command: NewCorrection) -> Corrected:
    """Replace a fact, a memory or a relationship that was wrong, or that has changed."""
    record = _record(write, command.id)
    write.shown.add(record.position)
    if isinstance(record, Belief):
        return _correct_belief(write, record, command)
    if isinstance(record, Memory):
        return _correct_memory(write, record, command)
    return _correct_relationship(write, record, command)


def _record(write: Write, record_id: str) -> Belief | Memory | Relationship:
    found = (
        write.find(BELIEFS, record_id)
        or write.find(MEMORIES, record_id)
        or write.find(RELATIONSHIPS, record_id)
    )
    if found is None:
        raise NotFoundError(f"no fact, memory or relationship has the id {record_id}", field="id")
    write.scope.require_change(found)
    return found


def _correct_belief(write: Write, old: Belief, command: NewCorrection) -> Corrected:
    rows = write.view().rows(BELIEFS).where(subject=old.subject)
    relatives = rows.between("valid_to", write.now.micros + 1, None).all()
    if rules.changes_nothing(command, old, write.now):
        new_id, events = old.id, rules.confirm(old, command.reason)
    else:
        change = rules.supersession_of(command, old, write.now)
        _id, succession = beliefs.succession(write, old, change)
        new_id, events = rules.by_a_person(old, succession, relatives, write.now)
    write.emit(events)
    new, resolved = write.written(BELIEFS, new_id), []
    for item in write.unit(INTAKE).find(OPEN_ABOUT, (old.subject,)):
        action = rules.answer_to(item, old, new, command.changed)
        if action and forgetting_rules.is_held(item) and write.scope.sees(item):
            answer = IntakeResolution(action=action, reason=command.reason)
            write.emit(intake.resolve(item, [], answer, None if action == "keep" else new_id))
            resolved.append(item.id)
            if action != "keep":
                namesakes.relate(write, write.written(INTAKE, item.id))
    standing = rules.still_standing(old, new, relatives, write.now)
    return Corrected(new_id, old.id, resolved, present_all(write, BELIEFS, standing))


def _correct_memory(write: Write, old: Memory, command: NewCorrection) -> Corrected:
    """The replies that repeat a wrong text go with it. Those to a text that was true stay."""
    text = rules.text_of(command, old)
    if write.settings.mask_secrets:
        text, _count = mask(text)
    wrong = set() if command.changed else terms_of(old.content) - terms_of(text)

    def stays(record: Record) -> bool:
        if isinstance(record, Memory) and record.id != old.id and not record.summarises:
            return wrong.isdisjoint(terms_of(record.content))
        return isinstance(record, Belief) and not is_session_item(record)

    found = reach(write.view(), [old], stays=stays)
    new = _store_in_place_of(write, old, text, command)
    for fact in found.loosened:
        write.emit(rules.follow_text(fact, old, new, command, write.now))
    gone = forgetting.retract(write, found.taken, command.reason, forgotten=False)
    return Corrected(new.id, old.id, gone.proposals, [])


def _store_in_place_of(write: Write, old: Memory, text: str, command: NewCorrection) -> Memory:
    """A user's turn becomes a message outside its thread, so that the extractor reads it."""
    occurred_at = command.valid_from or (None if command.changed else old.occurred_at)
    write.allow_owner(owner_of(old))
    if old.role == "user":
        name = None if old.speaker == "user" else old.speaker
        # Its id says that it is no resend, even if the same words were stored before.
        said = Message(
            role="user", content=text, id=f"corrects:{old.id}", name=name, occurred_at=occurred_at
        )
        request = NewMessages(
            messages=[said],
            project=old.project,
            metadata=metadata_in_place_of(old),
            user_id=old.user_id,
            agent_id=old.agent_id,
            shared=old.agent_id is None,
        )
        return messages.store.function(write, request).items[0]
    note = NewMemory(
        content=text,
        memory_type=old.memory_type,
        importance=old.importance,
        stability=old.stability,
        occurred_at=occurred_at,
        thread=None if old.role else old.thread,
        speaker=old.speaker,
        pinned=old.pinned,
        tags=list(old.tags),
        project=old.project,
        metadata=metadata_in_place_of(old),
        visibility=old.visibility,
    )
    defaults, mint = defaults_of(write.settings), write.mint(MEMORIES)
    event = memory_rules.record(note, owner_of(old), defaults, write.now, mint)
    write.emit([event])
    return write.written(MEMORIES, event.id)


def _correct_relationship(write: Write, old: Relationship, command: NewCorrection) -> Corrected:
    edge = rules.relationship_for(command, old, write.now)
    try:
        check(edge, write.settings.limits)
    except ValidationError as error:
        raise ValidationError(error.cause, field="value") from None
    if command.changed:
        ending = RelationshipEnd(
            valid_to=rules.time_of_change(command, old, write.now), reason=command.reason
        )
        relationships.end.function(write, old.id, ending)
    else:
        relationships.retract.function(write, old.id, RelationshipRetraction(reason=command.reason))
    same_ends = write.unit(RELATIONSHIPS).find(BETWEEN, (edge.from_subject, edge.to_subject))
    if (holder := rules.holder_of(edge, old, same_ends, write.now)) is not None:
        return Corrected(holder.id, old.id, [], [])
    event = relationship_rules.relate(
        replace(edge, metadata={**old.metadata, CORRECTS: old.id}),
        owner_of(old),
        same_ends,
        write.now,
        write.mint(RELATIONSHIPS),
    )
    write.emit([event])
    return Corrected(event.id, old.id, [], [])
