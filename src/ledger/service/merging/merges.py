"""Merge a stretch of another log: append its events again, as those of one user here."""

from collections import Counter
from functools import partial

from msgspec.structs import replace

from ledger.domain.core.events import Actor
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.domain.merging import translation
from ledger.domain.merging.translation import Arrival, Place, Reference
from ledger.service.engine.use_cases import serves, writes
from ledger.service.engine.write import Write
from ledger.service.merging import removals, settling
from ledger.service.merging.admission import Admission
from ledger.service.merging.stretches import Incoming, Stretch
from ledger.service.merging.turns import Turns
from ledger.store.log import receipts
from ledger.wire import endpoints
from ledger.wire.common import MergedFrom
from ledger.wire.errors import ForbiddenError, ValidationError
from ledger.wire.merges import Merged, NewMerge


@serves(endpoints.MERGE)
@writes("merges.merge", alone=True)
def merge(write: Write, request: NewMerge) -> Merged:
    """Add a stretch of another log to one user's records. `ledger import --merge` calls this."""
    user_id = write.scope.narrowed(request.user_id, None).user_id
    if user_id is None:
        raise ValidationError("is missing; a merge is for one user", field="user_id")
    if write.scope.agent_id is not None:
        raise ForbiddenError("a merge writes for all of a user's agents, so it takes no agent")
    merged = Merged()
    merged.erased, merged.forgotten = removals.follow_erasures(write, user_id, request)
    stretch = Stretch(write.view(), user_id, request)
    removals.follow_retractions(write, stretch, user_id)
    turns = Turns(write, stretch, user_id)
    admission = Admission(write, stretch, turns, user_id)
    receipts.bury(write.appender.connection, write.appender.head, "import", admission.barred)
    is_bound = write.caller.credential.bound.user_id is not None
    places = _append(
        write, stretch, admission, turns, Arrival(user_id, request.from_user, is_bound)
    )
    merged.conflicts, given_up = settling.settle(write, stretch, places, user_id)
    added = Counter(own.table.kind for own in admission.taken if own.event.STARTS_RECORD)
    merged.added, merged.changes = dict(added), len(admission.taken) - added.total()
    merged.skipped = stretch.skipped
    merged.left_out = dict(Counter(admission.refused.values()) + given_up)
    return merged


def _append(
    write: Write, stretch: Stretch, admission: Admission, turns: Turns, arrival: Arrival
) -> dict[int, Place]:
    """Gives the places of the records, by their positions in the other log."""
    places = _places(write, stretch, admission)

    def place_of(incoming: Incoming, field: str, reference: Reference) -> Place | None:
        source = stretch.source(reference)
        if source is None or not admission.finds(incoming, field, reference):
            return None
        return places[source.position]

    caller, end = write.caller, write.appender
    actor = Actor(caller.credential.key_id, caller.scope.user_id, None, caller.request_id)
    for incoming in admission.taken:
        sent, own = incoming.sent, places[incoming.source.position]
        event = translation.translated(
            incoming.event, own, end.position + 1, arrival, partial(place_of, incoming)
        )
        if isinstance(event, TurnRecorded):
            event = turns.placed(event)
        origin = MergedFrom(stretch.log, sent.position, sent.recorded_at)
        event.actor, event.import_key = replace(actor, merged_from=origin), incoming.key
        write.check_owner(event.owner)
        end.append(event, write.now)
        write.created |= event.STARTS_RECORD
    return places


def _places(write: Write, stretch: Stretch, admission: Admission) -> dict[int, Place]:
    """They are settled before the first event is appended, since one may name a later record."""
    places = {}
    for source in stretch.named:
        if source.here is not None and source.table is not None:
            places[source.position] = Place(source.here.id, source.here.position)
            write.unit(source.table).want_record(source.here.position)
    for before, incoming in enumerate(admission.taken):
        if incoming.event.STARTS_RECORD:
            record_id, table = incoming.event.id, incoming.table
            if table.prefix is not None:
                record_id = write.mint(table)(before)
            elif write.in_tenant([record_id]):  # Two teammates may both have a decision `d1`.
                record_id = f"{record_id[:110]}.{incoming.key[:12]}"
            places[incoming.source.position] = Place(
                record_id, write.appender.position + 1 + before
            )
    return places
