"""The few beliefs of a slot that a claim can touch, however many the slot has held."""

from collections.abc import Iterable

from ledger.domain.beliefs.beliefs import Claim, Slot, in_any_spelling, is_void, slot_of
from ledger.domain.core.likeness import likeness
from ledger.domain.core.validity import ALWAYS, FOREVER, start_of
from ledger.domain.slot_keys import slot_key, value_key
from ledger.projections.beliefs.beliefs import BELIEFS, ENDING_AFTER
from ledger.projections.beliefs.timelines import Timelines, key_of
from ledger.store.db.sql import Row
from ledger.store.models.unit_of_work import Lookup, UnitOfWork
from ledger.wire.beliefs import Belief

_ALIKE = ("subject", "slot_key", "value_key")
_ALIKE_ENDING_AT = Lookup(BELIEFS, "subject", *_ALIKE, "valid_to")
_ALIKE_ENDING_AFTER = Lookup(BELIEFS, "subject", *_ALIKE, at_least="valid_to", below=FOREVER)

SlotSearch = tuple[Lookup[Belief], Row, int]


def search_for(claim: Claim) -> SlotSearch:
    """Where to start looking. Among many values, a claim needs only its equals."""
    slot = claim.slot
    if claim.cardinality == "one":
        return ENDING_AFTER, key_of(slot), start_of(claim.valid_from) + 1
    key = slot_key(slot.owner.user_id, slot.project, slot.predicate)
    return _ALIKE_ENDING_AT, (slot.subject, key, value_key(claim.assertion.value), FOREVER), ALWAYS


def read_ahead(unit: UnitOfWork[Belief], planned: Iterable[tuple[Claim, SlotSearch]]) -> None:
    """For a batch whose searches are wanted: what is left to read, in a few statements."""
    crowded, ending = [], []
    for claim, search in planned:
        if claim.cardinality == "one":
            if unit.few(*search) is None:
                crowded.append((claim.slot, start_of(claim.valid_from)))
        elif claim.assertion.valid_to is not None:
            ending.append(_ending_alike(claim))
    for search in ending:
        unit.want(*search)
    if crowded:
        unit.part(Timelines).load(crowded)


def standing(unit: UnitOfWork[Belief], claim: Claim, search: SlotSearch) -> list[Belief]:
    """All that it could reinforce, replace or run into, oldest first, and perhaps more."""
    if claim.cardinality == "one":
        found = unit.few(*search)
        if found is None:
            return unit.part(Timelines).around(claim.slot, start_of(claim.valid_from))
        return found and _standing_in(claim.slot, found)
    found = unit.find(*search)
    if claim.assertion.valid_to is not None:
        found = oldest_first([*found, *unit.find(*_ending_alike(claim))])
    return [belief for belief in found if not is_void(belief) and slot_of(belief) == claim.slot]


def around(unit: UnitOfWork[Belief], slot: Slot, start: int) -> list[Belief]:
    """Those that hold at `start`, and the next to begin, oldest first, and perhaps more."""
    found = unit.few(ENDING_AFTER, key_of(slot), start + 1)
    return unit.part(Timelines).around(slot, start) if found is None else _standing_in(slot, found)


def want_alike(unit: UnitOfWork[Belief], claim: Claim) -> None:
    for search in _alike(claim):
        unit.want(*search)


def alike(unit: UnitOfWork[Belief], claim: Claim, *, ever: bool = False) -> list[Belief]:
    """The beliefs like it, of any agent, oldest first.

    Unless `ever`, those that do not hold at its start may be left out, if none is retracted.
    """
    want_alike(unit, claim)
    found = [one for search in _alike(claim) for one in unit.find(*search)]
    if ever or any(one.status == "retracted" for one in found):
        found += unit.find(*_ending_alike(claim)[:2])
    wanted = likeness(claim.assertion.value)
    return [one for one in _of_any_agent(claim.slot, found) if likeness(one.value) == wanted]


def oldest_first(beliefs: Iterable[Belief]) -> list[Belief]:
    """Each once."""
    by_position = {one.position: one for one in beliefs}
    return [by_position[position] for position in sorted(by_position)]


def _alike(claim: Claim) -> list[SlotSearch]:
    """The void and the open. Of those with an end, `around` gives what a `one` claim needs."""
    ending = _ending_alike(claim)
    searches = [(_ALIKE_ENDING_AT, (*ending[1], end), ALWAYS) for end in (ALWAYS, FOREVER)]
    return searches if claim.cardinality == "one" else [*searches, ending]


def _ending_alike(claim: Claim) -> SlotSearch:
    key = (*key_of(claim.slot), value_key(claim.assertion.value))
    return _ALIKE_ENDING_AFTER, key, start_of(claim.valid_from) + 1


def _of_any_agent(slot: Slot, found: Iterable[Belief]) -> list[Belief]:
    place = (slot.owner.user_id, slot.project, slot.predicate)
    return oldest_first(one for one in found if (one.user_id, one.project, one.predicate) == place)


def _standing_in(slot: Slot, found: Iterable[Belief]) -> list[Belief]:
    slot = in_any_spelling(slot)
    return [b for b in found if not is_void(b) and in_any_spelling(slot_of(b)) == slot]
