"""Holds each merged belief and relationship against those that were here, once it is whole."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ledger.domain.beliefs.belief_events import BeliefRetracted
from ledger.domain.beliefs.items import is_session_item
from ledger.domain.beliefs.relationships import RelationshipRetracted
from ledger.domain.core.events import first_recorded_at
from ledger.domain.core.likeness import folded_text
from ledger.domain.core.scope import Scope, owner_of
from ledger.domain.merging import clashes
from ledger.domain.merging.translation import Place
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.doubts import with_doubts
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.intake.intake import INTAKE
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting
from ledger.service.merging.stretches import Stretch
from ledger.store.log import log
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.relationships import Relationship

_FORGOTTEN = "forgotten here, so kept only as history"
_COPY = "believed here already, so kept only as history"
_OVERLAP = "a past value that overlaps one here, so cut short"


def settle(
    write: Write, stretch: Stretch, places: Mapping[int, Place], user_id: str
) -> tuple[int, Counter[str]]:
    """Gives the number of conflicts, and of the other facts that gave way, by reason."""
    view, conflicts, given_up = write.view(Scope(user_id)), 0, Counter[str]()
    of_subject: dict[str, dict[str, list[Belief]]] = {}
    for incoming in stretch.incoming:
        place = places.get(incoming.source.position)
        if place is None or not incoming.sent.last:
            continue
        if incoming.source.table is RELATIONSHIPS:
            edge = write.written(RELATIONSHIPS, place.id)
            if reason := _settle_relationship(write, view, stretch, edge):
                given_up[reason] += 1
        if incoming.source.table is not BELIEFS:
            continue
        belief = write.written(BELIEFS, place.id)
        if belief.status == "retracted" or is_session_item(belief):
            continue
        if belief.subject not in of_subject:
            of_subject[belief.subject] = _by_predicate(view, stretch, belief)
        others = of_subject[belief.subject].get(folded_text(belief.predicate), [])
        if _was_forgotten(view, belief, [old for old in others if clashes.is_alike(belief, old)]):
            found = forgetting.plan(write.view(Scope(user_id)), belief)
            forgetting.loosen(write, found)
            forgetting.retract(write, [*filter(stretch.is_from_its_log, found.taken)], None)
            given_up[_FORGOTTEN] += 1
        elif settled := clashes.settle(belief, others, write.now, write.mint(INTAKE)):
            write.emit([settled.ending])
            if settled.copy is not None:
                [belief] = with_doubts(write, [belief])
                write.emit(clashes.hand_over(belief, write.written(BELIEFS, settled.copy.id)))
                given_up[_COPY] += 1
            elif settled.conflict is None:
                given_up[_OVERLAP] += 1
            else:
                # Under the belief's key, it goes when the other log forgets or erases that.
                settled.conflict.import_key = incoming.source.key
                write.emit([settled.conflict])
                conflicts += 1
    return conflicts, given_up


def _settle_relationship(
    write: Write, view: View, stretch: Stretch, edge: Relationship
) -> str | None:
    """Gives the reason, if it gave way."""
    if edge.status == "retracted":
        return None
    ends = {"from_subject": edge.from_subject, "to_subject": edge.to_subject}
    equals = [
        other
        for other in view.rows(RELATIONSHIPS).where(**ends).all()
        if (other.relationship_type, owner_of(other)) == (edge.relationship_type, owner_of(edge))
        and not stretch.is_from_its_log(other)
    ]
    if _was_forgotten(view, edge, equals):
        forgetting.retract(write, [edge], None)
        return _FORGOTTEN
    if ending := clashes.fold(edge, equals):
        write.emit([ending])
        return _COPY
    return None


def _by_predicate(view: View, stretch: Stretch, belief: Belief) -> dict[str, list[Belief]]:
    """Its user's beliefs about its subject, but for those of its own log."""
    found: dict[str, list[Belief]] = {}
    for other in view.rows(BELIEFS).where(user_id=belief.user_id, subject=belief.subject).all():
        if not stretch.is_from_its_log(other):
            found.setdefault(folded_text(other.predicate), []).append(other)
    return found


def _was_forgotten(view: View, fact: Record, equals: Sequence[Belief | Relationship]) -> bool:
    """Whether the same fact was forgotten here after the other log had recorded it."""
    gone = [old for old in equals if old.status == "retracted"]
    if not gone:
        return False
    connection, tenant_id = view.connection, view.head.tenant_id
    records, types = (
        [old.position for old in gone],
        [BeliefRetracted.TYPE, RelationshipRetracted.TYPE],
    )
    last = log.last_of_types(connection, tenant_id, records, types, view.position)
    return any(
        getattr(entry.event, "forgotten", False) and entry.recorded_at > first_recorded_at(fact)
        for entry in view.catalog.entries(log.at(connection, tenant_id, [*last.values()]))
    )
