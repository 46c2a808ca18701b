"""The rules of knowledge objects: one value a key, whatever the predicate's cardinality."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import (
    BeliefAmended,
    BeliefAsserted,
    BeliefCorrected,
    BeliefReinforced,
    BeliefSuperseded,
)
from ledger.domain.core.confidence import score_of
from ledger.domain.core.events import Event
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.domain.core.values import same
from ledger.domain.ids import Mint
from ledger.domain.knowledge import hash_of
from ledger.wire.beliefs import Belief, KnowledgeMark, Signature, Source
from ledger.wire.codec import encode
from ledger.wire.errors import ConflictError
from ledger.wire.knowledge import Access, KnowledgeChange, KnowledgeObject, NewKnowledge
from ledger.wire.time import Time

FROM_BOOTSTRAP = {"source": "bootstrap"}
"""The metadata of a turn that `bootstrap` stored. The hook may have stored others in its thread."""
BOOTSTRAP_THREAD = "bootstrap:"
"""Starts the name of each thread that releases up to 1.1.0 made from a transcript."""

T = TypeVar("T")

_DEFAULT_MARK = KnowledgeMark("insight", "episodic")


def is_current(belief: Belief, now: Time) -> bool:
    """Whether it is a knowledge object, and neither replaced nor deleted."""
    return (
        belief.knowledge is not None
        and belief.status != "retracted"
        and not belief.corrected
        and start_of(belief.valid_from) <= now.micros < end_of(belief.valid_to)
    )


def find(namesakes: Sequence[Belief], project: str | None, any_project: bool) -> Belief | None:
    """`namesakes` have one subject and predicate, and the newest is first."""
    for wanted in (project, None):
        for one in namesakes:
            if any_project or one.project == wanted:
                return one
    return None


def write(
    command: NewKnowledge,
    signature: Signature | None,
    owner: Owner,
    namesakes: Sequence[Belief],
    now: Time,
    mint: Mint,
) -> tuple[str, list[Event]]:
    """Replace the object with this key. An equal value just takes the attributes given."""
    project = command.project or None
    moved = list(namesakes[:1]) if command.any_project else []
    if moved and command.project is UNSET:
        project = moved[0].project
    replaced = moved + [one for one in namesakes[len(moved) :] if one.project == project]
    if not replaced:
        return mint(), [asserted(command, signature, owner, now, mint())]
    previous, *others = replaced
    changes = _changes(command, previous, project)
    if previous.value == command.object_value:
        if signature is not None:
            changes.knowledge = replace(changes.knowledge or _mark(previous), signature=signature)
        return previous.id, [*(_ended(one, previous.id, now) for one in others), changes]
    kept = replace(previous, **changes.changes())
    new = BeliefAsserted(
        id=mint(after=len(replaced)),
        owner=owner_of(previous),
        subject=command.subject,
        predicate=command.predicate,
        value=command.object_value,
        confidence=kept.confidence,
        valid_from=now,
        source="agent",
        provenance=kept.provenance,
        project=project,
        tags=kept.tags,
        pinned=kept.pinned,
        metadata=kept.metadata,
        visibility=kept.visibility,
        supersedes=previous.id,
        knowledge=replace(_mark(kept), signature=signature),
    )
    return new.id, [*(_ended(one, new.id, now) for one in replaced), new]


def asserted(
    command: NewKnowledge,
    signature: Signature | None,
    owner: Owner,
    now: Time,
    new_id: str,
    source: Source = "agent",
) -> BeliefAsserted:
    return BeliefAsserted(
        id=new_id,
        owner=owner,
        subject=command.subject,
        predicate=command.predicate,
        value=command.object_value,
        confidence=score_of(command.confidence),
        valid_from=now,
        source=source,
        provenance=command.provenance or None,
        project=command.project or None,
        tags=tuple(command.tags or ()),
        pinned=bool(command.pinned),
        visibility=command.visibility or "private",
        knowledge=replace(_retyped(_DEFAULT_MARK, command), signature=signature),
    )


def change(command: KnowledgeChange, belief: Belief, namesakes: Sequence[Belief]) -> list[Event]:
    for one in namesakes if command.project != belief.project else ():
        if one.project == command.project:
            raise ConflictError(f"its key there is taken by {one.id}", field="project")
    amended = BeliefAmended(id=belief.id, owner=owner_of(belief), project=command.project)
    _take_attributes(amended, command, belief)
    unchanged = all(same(new, getattr(belief, name)) for name, new in amended.changes().items())
    return [] if unchanged else [amended]


def text_of(belief: Belief) -> str:
    """A supersession can give a knowledge object any JSON value."""
    return belief.value if isinstance(belief.value, str) else encode(belief.value).decode()


def present(belief: Belief, access: Access = "own") -> KnowledgeObject:
    """Another user's object comes without its past or the key that wrote it."""
    mark, is_own = _mark(belief), access == "own"
    return KnowledgeObject(
        id=belief.id,
        position=belief.position,
        recorded_at=belief.recorded_at,
        user_id=belief.user_id,
        agent_id=belief.agent_id,
        written_by=belief.written_by if is_own else replace(belief.written_by, key_id=None),
        hash=hash_of(belief),
        subject=belief.subject,
        predicate=belief.predicate,
        object_value=text_of(belief),
        project=belief.project,
        ko_type=mark.ko_type,
        memory_type=mark.memory_type,
        tags=belief.tags,
        visibility=belief.visibility,
        pinned=belief.pinned,
        provenance=belief.provenance,
        confidence=belief.confidence,
        signed_by=mark.signature.public_key if mark.signature else None,
        supersedes=belief.supersedes if is_own else None,
        reinforcements=belief.reinforcements,
        access=access,
    )


def _changes(command: NewKnowledge, belief: Belief, project: str | None) -> BeliefReinforced:
    event = BeliefReinforced(
        id=belief.id,
        owner=owner_of(belief),
        confidence=_given(command.confidence),
        provenance=UNSET if command.provenance is None else command.provenance or None,
        project=UNSET if project == belief.project else project,
    )
    _take_attributes(event, command, belief)
    return event


def _take_attributes(
    event: BeliefAmended, command: NewKnowledge | KnowledgeChange, belief: Belief
) -> None:
    event.pinned = _given(command.pinned)
    event.visibility = _given(command.visibility)
    event.tags = UNSET if command.tags is None else tuple(command.tags)
    if (mark := _retyped(_mark(belief), command)) != belief.knowledge:
        event.knowledge = mark


def _retyped(mark: KnowledgeMark, command: NewKnowledge | KnowledgeChange) -> KnowledgeMark:
    return replace(
        mark,
        ko_type=command.ko_type or mark.ko_type,
        memory_type=command.memory_type or mark.memory_type,
    )


def _ended(belief: Belief, successor: str, now: Time) -> Event:
    owner = owner_of(belief)
    if belief.valid_from == now:
        return BeliefCorrected(id=belief.id, owner=owner, superseded_by=successor)
    return BeliefSuperseded(id=belief.id, owner=owner, superseded_by=successor, valid_to=now)


def _mark(belief: Belief) -> KnowledgeMark:
    assert belief.knowledge is not None
    return belief.knowledge


def _given(value: T | None) -> T | UnsetType:
    return UNSET if value is None else value
