"""Release a legal hold, and finish the erasures that it held up."""

from collections.abc import Sequence

from msgspec.structs import replace

from ledger.domain.audit import holds as rules
from ledger.domain.audit.holds import ErasureDeferred
from ledger.projections.audit.holds import HOLDS
from ledger.service.audit import erasure, hold_notes
from ledger.service.audit.deferrals import deferred_for
from ledger.service.audit.holds import Cover
from ledger.service.audit.selection import ErasureSet
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.erasure import Found, at_positions, referring_to, with_dependants
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Record
from ledger.wire.erasure import Erasure
from ledger.wire.holds import Hold


@serves(endpoints.HOLDS_RELEASE)
@task("admin", whole_tenant=True)
def release(ledger: Ledger, caller: Caller, hold_id: str) -> Reply[Hold]:
    """Release a hold, and erase for good what erasures spared for it.

    Its `awaiting_erasure` counts those records beforehand. Any that another hold covers wait for
    that one.
    """
    reply = ledger.run(caller, _release, hold_id)
    if not reply.value.erased:
        return reply
    return replace(reply, value=replace(reply.value, scrub_pending=not erasure.scrub(ledger)))


@reads("admin", whole_tenant=True)
def preview(view: View, hold_id: str) -> Erasure:
    """Tell what releasing a hold would erase."""
    hold = view.get(HOLDS, hold_id)
    return erasure.would_take(view, _due(view, hold, deferred_for(view, hold)).taken, [])


def _without_names(hold: Hold) -> Hold:
    """The receipt of a release must not name whom it erased."""
    return replace(hold, user_id=None, subject=None, reference="") if hold.erased else hold


@writes("holds.release", role="admin", whole_tenant=True, alone=True, remember=_without_names)
def _release(write: Write, hold_id: str) -> Hold:
    hold = write.get(HOLDS, hold_id)
    if not (events := rules.release(hold)):
        return hold
    view = write.view()
    deferred = deferred_for(view, hold)
    due = _due(view, hold, deferred)
    write.emit(events)
    released, note = write.written(HOLDS, hold_id), None
    if deferred:
        references = dict.fromkeys(event.reference for event in deferred if event.reference)
        _result, note = erasure.take_for_good(write, due, ", ".join(references) or None)
    hold_notes.note_released(write, hold_id, note)
    return replace(released, erased=len(due.taken))


def _due(view: View, hold: Hold, deferred: Sequence[ErasureDeferred]) -> ErasureSet:
    """What waits for this hold alone. What another hold covers is spared for that one."""
    if not deferred:
        return ErasureSet([], [], [], [])
    others = [other for other in view.rows(HOLDS).where(released=0).all() if other.id != hold.id]
    elsewhere = rules.deferred_positions(
        event for other in others for event in deferred_for(view, other)
    )
    cover = Cover(view)
    taken: list[Found] = []
    spared: list[Record] = []
    for found in _waiting(view, deferred):
        if any(other.id != hold.id for other in cover.holds_on(found.record)):
            spared.append(found.record)
        elif found.record.position not in elsewhere:
            taken.append(found)
    ids = {found.record.id for found in taken}
    dependants = referring_to(view, list(ids), ["derives", "quotes"], outline=True)
    kept = [record for _table, record in dependants if record.id not in ids]
    return ErasureSet(taken, kept, [], spared)


def _waiting(view: View, deferred: Sequence[ErasureDeferred]) -> list[Found]:
    """Of what was written since, only what holds a copy of them, as a decision's outcome does."""
    positions = rules.deferred_positions(deferred)
    head_at_first = min(event.head for event in deferred)

    def was_kept(record: Record) -> bool:
        return record.position <= head_at_first and record.position not in positions

    seeds = at_positions(view, positions)
    return with_dependants(view, seeds, was_kept, spared=view.catalog.tables)
