"""What the other log has forgotten or erased since an earlier merge goes here too."""

from ledger.domain.beliefs.belief_events import BeliefAmended
from ledger.domain.core.events import is_merged_from
from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.domain.merging import translation
from ledger.projections.importing import imports
from ledger.projections.intake.intake import INTAKE
from ledger.service.audit import erasure
from ledger.service.audit.selection import spread
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting, summaries
from ledger.service.memories.reach import reach, versions_of
from ledger.service.merging.admission import is_retraction
from ledger.service.merging.stretches import Stretch
from ledger.store.log import receipts
from ledger.store.models.erasure import at_positions, referring_to
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.merges import NewMerge
from ledger.wire.relationships import Relationship

_FORGETTABLE = (Belief, Memory, Relationship, IntakeItem)


def follow_erasures(write: Write, user_id: str, request: NewMerge) -> tuple[int, int]:
    """Gives how many records were erased, and how many could only be forgotten.

    Each leaves a tombstone, so that an older export does not bring it.
    """
    view = write.view(WHOLE_TENANT)
    keys = [translation.key_of(user_id, body_hash) for body_hash in request.erased]
    receipts.bury(view.connection, view.head, "import", set(keys))
    positions = [position for own in imports.records_of(view, keys).values() for position in own]
    if not (found := at_positions(view, positions)):
        return 0, 0
    records = [own.record for own in found]
    _forget(write, user_id, request.log, records, with_them=True)
    if write.caller.credential.role != "admin":
        return 0, len(found)
    # The other log has said exactly which of its records go. What was made here goes with them.
    view, ids = write.view(WHOLE_TENANT), {record.id for record in records}
    drawn = (own.record for own in referring_to(view, [*ids], ["derives"]))
    kept = [
        record for record in drawn if record.id not in ids and is_merged_from(request.log, record)
    ]
    selection = spread(view, found, kept)
    erasure.carry_out(write, selection, "erased in a merged log")
    write.appender.flush()
    write.appender.units.clear()
    erased = len(ids.intersection(own.record.id for own in selection.taken))
    return erased, len(found) - erased


def follow_retractions(write: Write, stretch: Stretch, user_id: str) -> None:
    """The other log's events retract its own records. This takes what was made of those here."""
    forgotten = []
    for incoming in stretch.incoming:
        source = incoming.source
        if source.here is None or incoming.fault or isinstance(incoming.event, BeliefAmended):
            continue
        held = [write.written(INTAKE, item.id) for item in source.conflicts]
        forgetting.retract(write, held, f"changed in {stretch.log}", forgotten=False)
        if getattr(incoming.event, "forgotten", False):
            forgotten.append(source.here)
        elif is_retraction(incoming) and isinstance(source.here, Memory):
            summary = summaries.summary_of(write, source.here)
            if summary is not None and not stretch.is_from_its_log(summary):
                summaries.retract(write, source.here, None)
    if forgotten:
        _forget(write, user_id, stretch.log, forgotten, with_them=False)


def _forget(
    write: Write, user_id: str, log: str, records: list[Record], *, with_them: bool
) -> None:
    """The walk spares that log's other records, since it has decided about them itself."""
    seeds = [record for record in records if isinstance(record, _FORGETTABLE)]
    if with_them:  # Or each later merge would forget what has been said anew.
        seeds = [seed for seed in seeds if getattr(seed, "status", None) != "retracted"]
    view, ids = write.view(Scope(user_id)), {seed.id for seed in seeds}
    copies = [own for seed in seeds if isinstance(seed, Belief) for own in versions_of(view, seed)]
    found = reach(
        view,
        [*seeds, *copies],
        stays=lambda record: record.id not in ids and is_merged_from(log, record),
    )
    made_here = [fact for fact in found.loosened if not is_merged_from(log, fact)]
    forgetting.loosen(write, found._replace(loosened=made_here))
    taken = [record for record in found.taken if with_them or record.id not in ids]
    forgetting.retract(write, taken, f"forgotten or erased in {log}")
