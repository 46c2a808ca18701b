"""Marks the beliefs that are contested. It is worked out on reading, from what the reader sees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol, cast

import sqlalchemy as sa
from msgspec.structs import replace

from ledger.domain.beliefs import contests as rules
from ledger.domain.beliefs.beliefs import is_tenant_knowledge
from ledger.domain.beliefs.items import is_unindexed
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.slot_keys import slot_key
from ledger.projections.intake.intake import INTAKE, OPEN_ABOUT
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import number
from ledger.store.models.records import Reader, RecordTable
from ledger.store.models.rows import version_filter
from ledger.store.models.unit_of_work import Lookup, UnitOfWork
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.intake import IntakeItem

_MOST_CONFLICTS = 1000
_SLOTS_AT_ONCE = 16
"""A statement seeks each of its subjects with each of its keys, so it takes only a few."""

_Slot = tuple[str, int]


class SlotLookups(NamedTuple):
    """The beliefs of a slot that end after a time: the first few, and all."""

    few: Lookup[Belief]
    every: Lookup[Belief]


class _Writer(Reader, Protocol):
    """Its lookups spare the group a flush, and mostly have their answers already."""

    def unit(self, table: RecordTable[Any]) -> UnitOfWork[Any]: ...


def with_contests(reader: Reader, beliefs: list[Belief], lookups: SlotLookups) -> list[Belief]:
    """It costs one seek for each subject's held conflicts, and one for each `one` slot."""
    if isinstance(reader, View) and not _may_be_contested(reader, beliefs, lookups.few.table):
        return beliefs
    standing = [b for b in beliefs if not (rules.is_over(b, reader.now) or is_unindexed(b))]
    if not standing:
        return beliefs
    slots = {b.id: _slots_of(b, reader.scope.user_id) for b in standing if b.cardinality == "one"}
    wanted = sorted({slot for own in slots.values() for slot in own})
    if isinstance(reader, View):
        held = _held_in_view(reader, standing)
        others = _others_in_view(reader, lookups.few.table, wanted, standing)
    else:
        writer = cast(_Writer, reader)
        held, others = _held_in_write(writer, standing), _others_in_write(writer, lookups, wanted)
    about: dict[str, list[IntakeItem]] = defaultdict(list)
    for item in held:
        about[item.subject].append(item)
    in_slot: dict[_Slot, list[Belief]] = defaultdict(list)
    for other in others:
        in_slot[other.subject, slot_key(other.user_id, other.project, other.predicate)] += [other]
    contested = {
        belief.id
        for belief in standing
        if any(rules.is_challenged_by(belief, item) for item in about[belief.subject])
        or any(
            rules.is_rivalled_by(belief, other, reader.now)
            for slot in slots.get(belief.id, ())
            for other in in_slot[slot]
        )
    }
    return [replace(b, contested=True) if b.id in contested else b for b in beliefs]


def _may_be_contested(view: View, beliefs: Sequence[Belief], table: RecordTable[Belief]) -> bool:
    """Two probes of small indexes settle most reads. Within one user, a rival needs an agent."""
    keys = set()
    for belief in beliefs:
        if belief.cardinality == "one":
            if len(slots := _slots_of(belief, view.scope.user_id)) > 1:
                return True
            keys.add(slots[0][1])
    subjects = {belief.subject for belief in beliefs}
    return _has_any(view, INTAKE, "open", subjects) or _has_any(view, table, "hiding", keys)


def _has_any(view: View, table: RecordTable[Any], index: str, keys: set[Any]) -> bool:
    """Whoever owns it, so the answer is never to be shown."""
    if not keys:
        return False
    probe = seeking(view.connection, _first_in(table, index, view.is_past), table.indexes[index][0])
    target = view.target(view.catalog.projection_of[table])
    return bool(target.run(probe, keys=list(keys), position=view.position))


@cache
def _first_in(table: RecordTable[Any], index: str, past: bool) -> sa.Select[Any]:
    current = version_filter(table.table, past=past)
    return sa.select(table.c.record).where(*table.within(index), *current).limit(number(1))


def _slots_of(belief: Belief, reading_user: str | None) -> list[_Slot]:
    """Its own user's, and the tenant's. For tenant knowledge, the reading user's."""
    users = {belief.user_id}
    if is_tenant_knowledge(belief):
        users.add(reading_user)
    elif belief.subject != f"{USER_PREFIX}{belief.user_id}":
        users.add(None)
    return [(belief.subject, slot_key(user, belief.project, belief.predicate)) for user in users]


def _held_in_view(view: View, beliefs: Sequence[Belief]) -> list[IntakeItem]:
    subjects = sorted({belief.subject for belief in beliefs})
    return view.rows(INTAKE).through("open").among("subject", subjects).all(limit=_MOST_CONFLICTS)


def _others_in_view(
    view: View, table: RecordTable[Belief], slots: Sequence[_Slot], known: Sequence[Belief]
) -> Iterator[Belief]:
    """Most slots have only the belief that is already at hand, so that is not decoded again."""
    at_hand = {belief.position: belief for belief in known}
    for start in range(0, len(slots), _SLOTS_AT_ONCE):
        subjects, keys = zip(*slots[start : start + _SLOTS_AT_ONCE], strict=True)
        rows = view.rows(table).among("subject", subjects).among("slot_key", keys)
        rows.between("valid_to", view.now.micros + 1, None)
        for record, state in rows.values(table.c.record, table.c.state):
            yield at_hand.get(record) or table.decode(state)


def _held_in_write(writer: _Writer, beliefs: Sequence[Belief]) -> list[IntakeItem]:
    """Nothing can have been held against a belief that this command made."""
    unit = writer.unit(INTAKE)
    subjects = {belief.subject for belief in beliefs if belief.recorded_at != writer.now}
    for subject in subjects:
        unit.want(OPEN_ABOUT, (subject,))
    found = (item for subject in subjects for item in unit.find(OPEN_ABOUT, (subject,)))
    return [item for item in found if writer.scope.sees(item)]


def _others_in_write(
    writer: _Writer, lookups: SlotLookups, slots: Sequence[_Slot]
) -> Iterator[Belief]:
    unit, floor = writer.unit(lookups.few.table), writer.now.micros + 1
    for slot in slots:
        unit.want(lookups.few, slot, floor)
    for slot in slots:
        found = unit.few(lookups.few, slot, floor)
        for belief in unit.find(lookups.every, slot, floor) if found is None else found:
            if writer.scope.sees(belief, common=is_tenant_knowledge(belief)):
                yield belief
