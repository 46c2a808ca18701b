"""Queries that work out doubt.

It is worked out on reading. So a retraction costs the same however much rests on it, and
the past, a rebuild and an older store need nothing of their own.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from ledger.domain.beliefs import doubts as rules
from ledger.domain.beliefs.belief_events import (
    BeliefAsserted,
    BeliefCorrected,
    BeliefReinforced,
    BeliefRetracted,
    BeliefSuperseded,
)
from ledger.domain.beliefs.doubts import Lineage
from ledger.domain.beliefs.relationships import RelationshipRetracted
from ledger.domain.memories.consolidation import has_faded
from ledger.domain.memories.memory_events import MemoryRetracted, TurnAbandoned
from ledger.store.db.seeks import seeking
from ledger.store.log import log
from ledger.store.models.records import Reader, RecordTable
from ledger.store.models.rows import POSITION
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.memories import Memory

_FALLS = (
    BeliefCorrected,
    BeliefRetracted,
    BeliefSuperseded,
    MemoryRetracted,
    RelationshipRetracted,
    TurnAbandoned,
)


def with_doubts(reader: Reader, beliefs: Sequence[Belief]) -> list[Belief]:
    """The log is read only where a source has fallen."""
    derived = [one for one in beliefs if one.derived_from]
    if not derived:
        return list(beliefs)
    records, sources = _ancestry(reader, derived)
    cited = {source for own in sources.values() for source in own}
    fallen = [records[one] for one in cited & records.keys() if rules.has_fallen(records[one])]
    if not fallen:
        return list(beliefs)
    view = reader.view()
    fell = _falls(view, fallen)
    repeated = [one.position for one in records.values() if _is_reinforced(one) and sources[one.id]]
    again = log.last_of_types(
        view.connection, view.head.tenant_id, repeated, [BeliefReinforced.TYPE], view.position
    )
    doubted = rules.doubted(
        {
            name: Lineage(
                one.position,
                sources[name],
                again.get(one.position),
                fell.get(one.position),
                getattr(one, "superseded_by", None),
            )
            for name, one in records.items()
        }
    )
    return [replace(one, doubted=True) if one.id in doubted else one for one in beliefs]


def _ancestry(
    reader: Reader, beliefs: Sequence[Belief]
) -> tuple[dict[str, Record], dict[str, dict[str, int]]]:
    """By id, the beliefs with all that they rest on, whoever owns it, and the sources of each."""
    records: dict[str, Record] = {one.id: one for one in beliefs}
    sources = {one.id: rules.sources_of(one) for one in beliefs}
    earliest = min(one.position for one in beliefs)
    # Nothing can have happened to a source since the command that is being answered.
    are_new = all(one.recorded_at == reader.now for one in beliefs)
    wanted = {source for own in sources.values() for source in own}
    followed: set[str] = set()
    while wanted:
        followed |= wanted
        found = reader.in_tenant(wanted - records.keys())
        records |= found
        sources |= {name: rules.sources_of(one) for name, one in found.items()}
        level = [records[name] for name in wanted if name in records]
        if not are_new and (repeated := [one for one in level if _is_reinforced(one)]):
            for name, former in former_sources(reader.view(), repeated, earliest).items():
                sources[name] = {**former, **sources[name]}
        wanted = {source for one in level for source in sources[one.id]} - followed
    return records, sources


def _is_reinforced(record: Record) -> bool:
    return isinstance(record, Belief) and record.reinforcements > 0


def former_sources(
    view: View, beliefs: Sequence[Record], after: int
) -> Mapping[str, dict[str, int]]:
    """Asserting a belief again may replace its sources. What rests on it stays doubted."""
    table = view.catalog.table_of[BeliefAsserted]
    rows = view.target(view.catalog.projection_of[table]).run(
        seeking(view.connection, _versions(table), "record"),
        keys=sorted(one.position for one in beliefs),
        after=after,
        position=view.position,
    )
    former: dict[str, dict[str, int]] = {}
    for until, state in sorted(rows):
        belief = table.decode(state)
        former.setdefault(belief.id, {}).update(dict.fromkeys(belief.derived_from, until))
    return former


@cache
def _versions(table: RecordTable[Any]) -> sa.Select[Any]:
    c = table.c
    return sa.select(c.until, c.state).where(
        *table.within("record"), c.until > sa.bindparam("after"), c.until <= POSITION
    )


def _falls(view: View, fallen: Sequence[Record]) -> dict[int, int]:
    """When each fell, less those that consolidation took."""
    connection, tenant_id = view.connection, view.head.tenant_id
    positions, types = [one.position for one in fallen], [event.TYPE for event in _FALLS]
    fell = log.last_of_types(connection, tenant_id, positions, types, view.position)
    memories = {one.position: one for one in fallen if isinstance(one, Memory)}
    if retractions := [position for record, position in fell.items() if record in memories]:
        for entry in view.catalog.entries(log.at(connection, tenant_id, retractions)):
            if has_faded(memories[entry.record], entry):
                del fell[entry.record]
    return fell
