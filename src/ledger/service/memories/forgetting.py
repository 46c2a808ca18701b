"""To forget: retract all that the walk from a record reaches."""

from collections.abc import Sequence

from msgspec.structs import replace

from ledger.domain.beliefs.items import is_session_item
from ledger.domain.core.copies import check_copies
from ledger.domain.corrections import forgetting as rules
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.doubts import with_doubts
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.write import Write
from ledger.service.memories import summaries
from ledger.service.memories.reach import Reach, reach, versions_of
from ledger.store.models.erasure import referring_to
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.corrections import Forgotten
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship


def forget(
    write: Write, record: Record, reason: str | None, *, by_model: bool = False
) -> Forgotten:
    if by_model:
        rules.require_model_may_forget(record)
    found = plan(write.view(), record, by_model=by_model)
    loosen(write, found)
    kept = [spared.id for spared in found.kept if rules.is_standing(spared)]
    return replace(retract(write, found.taken, reason), kept=kept)


def plan(view: View, record: Record, *, by_model: bool = False) -> Reach:
    """What forgetting it would touch."""
    seeds = versions_of(view, record) if isinstance(record, Belief) else [record]
    return reach(view, seeds, stays=lambda found: by_model and rules.needs_a_person(found))


def loosen(write: Write, found: Reach) -> None:
    """Part the facts that stay from the turns that go. Call it while those still stand."""
    gone = {record.id for record in found.taken if isinstance(record, Memory)}
    for fact in with_doubts(write, found.loosened):
        write.emit(rules.loosen(fact, gone))


def retract(
    write: Write, records: Sequence[Record], reason: str | None, *, forgotten: bool = True
) -> Forgotten:
    going = [record for record in records if rules.is_standing(record)]
    check_copies("reason", reason, len(going), "record", write.settings.max_request_bytes)
    for record in going:
        write.unit(MEMORIES).want_id(record.id)
        write.unit(BELIEFS).want_id(record.id)
    gone = Forgotten([], [], [], [], [], [])
    for record in going:
        if isinstance(record, Memory):
            memory = write.written(MEMORIES, record.id)
            summaries.retract(write, memory, reason, forgotten=forgotten)
            gone.memories.append(record.id)
        elif isinstance(record, Belief):
            belief = write.written(BELIEFS, record.id)
            write.emit(rules.retract(belief, reason, forgotten=forgotten))
            (gone.session_items if is_session_item(record) else gone.facts).append(record.id)
        else:
            write.emit(rules.retract(record, reason, forgotten=forgotten))
            is_edge = isinstance(record, Relationship)
            (gone.relationships if is_edge else gone.proposals).append(record.id)
    return gone


def drop_held_facts(write: Write, turns: Sequence[Memory], reason: str) -> None:
    """Nobody should be asked to confirm words that their speaker has replaced."""
    if said := [turn.id for turn in turns if turn.role == "user"]:
        for _table, item in referring_to(write.view(), said, ["derives"]):
            if isinstance(item, IntakeItem) and write.scope.sees(item):
                write.emit(rules.retract(item, reason, forgotten=False))
