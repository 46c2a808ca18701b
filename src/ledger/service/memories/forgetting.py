"""To forget: retract all that the walk from a record reaches."""

from collections.abc import Sequence

from ledger.domain.beliefs import beliefs as belief_rules
from ledger.domain.beliefs import relationships as relationship_rules
from ledger.domain.beliefs.items import is_session_item
from ledger.domain.core.copies import check_copies
from ledger.domain.corrections import forgetting as rules
from ledger.domain.intake import intake
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.doubts import with_doubts
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.write import Write
from ledger.service.memories import summaries
from ledger.service.memories.reach import Reach, reach, versions_of
from ledger.store.models.erasure import referring_to
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief, Retraction
from ledger.wire.common import Record
from ledger.wire.corrections import Forgotten
from ledger.wire.intake import IntakeItem, IntakeResolution
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship


def forget(
    write: Write, record: Record, reason: str | None, *, by_model: bool = False
) -> Forgotten:
    if by_model:
        rules.require_model_may_forget(record)
    found = plan(write.view(), record, by_model=by_model)
    loosen(write, found)
    return retract(write, found, reason)


def plan(view: View, record: Record, *, by_model: bool = False) -> Reach:
    """What forgetting it would touch."""
    seeds = versions_of(view, record) if isinstance(record, Belief) else [record]
    return reach(view, seeds, stays=lambda found: by_model and rules.needs_a_person(found))


def loosen(write: Write, found: Reach) -> None:
    """Part the facts that stay from the turns that go. Call it while those still stand."""
    gone = {record.id for record in found.taken if isinstance(record, Memory)}
    for fact in with_doubts(write, found.loosened):
        write.emit(rules.loosen(fact, gone))


def retract(write: Write, found: Reach, reason: str | None) -> Forgotten:
    going = [record for record in found.taken if rules.is_standing(record)]
    check_copies("reason", reason, len(going), "record", write.settings.max_request_bytes)
    for record in going:
        write.unit(MEMORIES).want_id(record.id)
        write.unit(BELIEFS).want_id(record.id)
    gone = Forgotten([], [], [], [], [], [own.id for own in found.kept if rules.is_standing(own)])
    for record in going:
        if isinstance(record, Memory):
            summaries.retract(write, write.written(MEMORIES, record.id), reason)
            gone.memories.append(record.id)
        elif isinstance(record, Belief):
            belief, retraction = write.written(BELIEFS, record.id), Retraction(reason=reason)
            write.emit(belief_rules.retract(retraction, belief, None, write.mint(BELIEFS)))
            (gone.session_items if is_session_item(record) else gone.facts).append(record.id)
        elif isinstance(record, Relationship):
            write.emit(relationship_rules.retract(record, [], reason))
            gone.relationships.append(record.id)
        elif isinstance(record, IntakeItem):
            _turn_down(write, record, reason)
            gone.proposals.append(record.id)
    return gone


def drop_held_facts(write: Write, turns: Sequence[Memory], reason: str) -> None:
    """Nobody should be asked to confirm words that their speaker has replaced."""
    if said := [turn.id for turn in turns if turn.role == "user"]:
        for _table, item in referring_to(write.view(), said, ["derives"]):
            if isinstance(item, IntakeItem) and rules.is_held(item) and write.scope.sees(item):
                _turn_down(write, item, reason)


def _turn_down(write: Write, item: IntakeItem, reason: str | None) -> None:
    write.emit(intake.resolve(item, [], IntakeResolution(action="keep", reason=reason), None))
