"""What an erasure spares for a legal hold is noted on that hold, until its release."""

from collections import defaultdict
from collections.abc import Sequence

from ledger.domain.audit import holds as rules
from ledger.domain.audit.holds import ErasureDeferred
from ledger.projections.audit.holds import HOLDS
from ledger.service.audit.holds import Cover
from ledger.service.core.log import events_of
from ledger.service.engine.write import Write
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.holds import Hold


def defer(write: Write, spared: Sequence[Record], reference: str | None) -> None:
    """A record that no hold covers was spared for a held one's sake, and waits for every hold."""
    if not spared:
        return
    view = write.view()
    cover = Cover(view)
    covered: dict[str, set[int]] = defaultdict(set)
    for record in spared:
        for hold in cover.holds_on(record):
            covered[hold.id].add(record.position)
    shielded = {record.position for record in spared}.difference(*covered.values())
    for hold_id, positions in covered.items():
        hold = write.get(HOLDS, hold_id)
        new = (positions | shielded) - rules.deferred_positions(deferred_for(view, hold))
        write.emit(rules.defer(hold, new, view.position, reference))


def deferred_for(view: View, hold: Hold) -> list[ErasureDeferred]:
    if not hold.awaiting_erasure:
        return []
    events = (entry.event for entry in events_of(view, [hold]))
    return [event for event in events if isinstance(event, ErasureDeferred)]
