"""Whether a record holds, and what holds in its place. The ledger is asked; no link is trusted."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ledger.domain.core.validity import end_of, start_of
from ledger.domain.search.outdated import takes_place_of
from ledger.domain.slot_keys import slot_key, value_key
from ledger.projections.beliefs import chains, relationships
from ledger.projections.beliefs.beliefs import BELIEFS, holding
from ledger.store.models.presenting import present_all
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship
from ledger.wire.time import Time

Fate = Literal["holds", "retracted", "corrected", "superseded", "ended", "not begun", "overridden"]
"""A shared belief is `overridden` for an agent that has its own."""

_EVENTS_OF_A_CHAIN = 50


class ShownBelief(Struct, frozen=True):
    """A belief, and how it stands for this reader at the time asked about."""

    belief: Belief
    fate: Fate

    @property
    def holds(self) -> bool:
        return self.fate == "holds"


def standings(view: View, beliefs: Sequence[Belief]) -> list[ShownBelief]:
    held = {one.id for one in holding(view).at([one.position for one in beliefs])}
    return [
        ShownBelief(one, "holds" if one.id in held else _why_not(one, view.now))
        for one in present_all(view, BELIEFS, beliefs)
    ]


def fate_of(view: View, record: Record, at: Time) -> Fate:
    """At this time in the world. A kind that cannot be taken back always holds."""
    if isinstance(record, Belief | Relationship):
        of_kind = holding if isinstance(record, Belief) else relationships.holding
        return "holds" if of_kind(view, at).at([record.position]) else _why_not(record, at)
    if isinstance(record, Memory) and record.status != "active":
        return record.status
    return "holds"


def in_place_of(view: View, belief: Belief, at: Time | None = None) -> list[Belief]:
    """What holds in its slot. Of many values, only those that its chain has lately had count."""
    slot = slot_key(belief.user_id, belief.project, belief.predicate)
    rows, chain = holding(view, at).where(subject=belief.subject, slot_key=slot), [belief]
    if belief.cardinality == "many":
        newest = chains.newest_events(view, belief, view.position, _EVENTS_OF_A_CHAIN)
        chain = [*view.rows(BELIEFS).at([record for _position, record in newest]), belief]
        rows.among("value_key", sorted({value_key(one.value) for one in chain}))
    found = [one for one in rows.all() if takes_place_of(one, chain, view.scope.agent_id)]
    return present_all(view, BELIEFS, found)


def _why_not(record: Belief | Relationship, at: Time) -> Fate:
    if record.status == "retracted":
        return "retracted"
    if isinstance(record, Belief) and record.corrected:
        return "corrected"
    if start_of(record.valid_from) > at.micros:
        return "not begun"
    if end_of(record.valid_to) > at.micros:
        return "overridden"
    return "superseded" if record.status == "superseded" else "ended"
