"""From a ranking to hits. Each is read from the snapshot, so an index can show nothing stale."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from ledger.domain.core.scope import Scope
from ledger.domain.memories.fading import final_score
from ledger.domain.memories.memories import FOLLOWED_FROM
from ledger.projections.beliefs import beliefs as belief_model
from ledger.projections.beliefs import relationships as relationship_model
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.memories import memories as memory_model
from ledger.projections.memories.memories import MEMORIES
from ledger.recall.arrays import Mask
from ledger.recall.index import NONE, Index
from ledger.recall.scorer import Ranking
from ledger.recall.texts import Indexed, content_of
from ledger.service.core.calendars import calendar_of
from ledger.service.memories.masked_turns import as_shown
from ledger.service.search.outdated import what_is_outdated
from ledger.store.models.presenting import present_all
from ledger.store.models.records import RecordTable
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.memories import Memory
from ledger.wire.recall import Hit, HitKind, RecallQuery
from ledger.wire.relationships import Relationship

Read = Callable[[list[int]], dict[int, Indexed]]
"""Gives the records in some rows of an index."""

_KINDS: dict[HitKind, tuple[RecordTable[Any], Callable[[View], Rows[Any]]]] = {
    "belief": (BELIEFS, belief_model.holding),
    "memory": (MEMORIES, memory_model.active),
    "relationship": (RELATIONSHIPS, relationship_model.holding),
}
_KIND_OF: dict[type, HitKind] = {Belief: "belief", Memory: "memory", Relationship: "relationship"}
_SPARE_HITS = 5
_SHARE_OVER_A_LINK = 0.25


def read_from(view: View, index: Index) -> Read:
    def read(rows: list[int]) -> dict[int, Indexed]:
        found: list[Indexed] = []
        for kind, (table, standing) in _KINDS.items():
            if positions := index["record"][rows][index.of_kind(kind, rows)].tolist():
                found += present_all(view, table, standing(view).at(positions))
        shown = (
            as_shown(record, view.settings) if isinstance(record, Memory) else record
            for record in found
        )
        return {index.row_of[record.position]: record for record in shown}

    return read


def direct(ranking: Ranking, read: Read, query: RecallQuery, min_retention: float) -> list[Hit]:
    """Go down the ranking until no retention could lift a later row among the best."""
    hits: list[Hit] = []
    start, size = 0, query.limit + _SPARE_HITS
    while start < len(ranking.rows):
        if len(hits) == query.limit and hits[-1].final_score >= ranking.relevance[start]:
            break
        rows = ranking.rows[start : start + size].tolist()
        records = read(rows)
        for place, row in enumerate(rows, start):
            if row in records:
                hit = _hit(records[row], float(ranking.relevance[place]), query)
                hits.append(
                    replace(hit, explanation=ranking.explain(place)) if query.explain else hit
                )
        hits = _best(hits, query, min_retention)
        start, size = start + size, start + _SPARE_HITS
    return hits


def with_associations(
    view: View, index: Index, visible: Mask, hits: list[Hit], query: RecallQuery, least: float
) -> list[Hit]:
    """Add what the hits are linked to, with a share of their relevance."""
    sources = {hit.memory.position: hit for hit in hits if hit.memory is not None}
    floor = hits[-1].final_score if len(hits) == query.limit else 0
    strong = [p for p, hit in sources.items() if _SHARE_OVER_A_LINK * hit.relevance_score > floor]
    offers = sorted(
        (_SHARE_OVER_A_LINK * strength * sources[source].relevance_score, row, source, strength)
        for source, other, strength in (
            memory_model.linked(view, strong, FOLLOWED_FROM) if strong else ()
        )
        if other not in sources and visible[row := index.row_of.get(other, NONE)]
    )
    highest = {offer[1]: offer for offer in offers if offer[0] > floor}
    linked = []
    for row, record in read_from(view, index)(list(highest)).items():
        relevance, _, source, strength = highest[row]
        explanation = {"link": strength} if query.explain else None
        hit = _hit(record, relevance, query)
        linked.append(replace(hit, via=sources[source].id, explanation=explanation))
    return _best([*hits, *linked], query, least)


def with_current(view: View, index: Index, hits: list[Hit], query: RecallQuery) -> list[Hit]:
    """Mark the outdated hits, and put what holds instead before each, with its score.

    Only the kinds and the project that are asked for keep such a belief out.
    """
    stale = what_is_outdated(view, (hit.memory for hit in hits if hit.memory is not None))
    if not stale:
        return hits
    wanted, found = index.visible(query, view.scope.agent_id, view.now), {h.id: h for h in hits}
    beliefs = {one.id: one for mark in stale.values() for one in mark.current}.values()
    allowed = [one for one in beliefs if wanted[index.row_of.get(one.position, NONE)]]
    shown = {one.id: one for one in present_all(view, BELIEFS, allowed)}
    place = {name: at for at, name in enumerate(found)}
    ordered: dict[str, Hit] = {}
    for hit in hits:
        if hit.id not in stale:
            ordered.setdefault(hit.id, hit)
            continue
        current = [one.id for one in stale[hit.id].current]
        for name in sorted(current, key=lambda one: place.get(one, len(place))):
            if name in shown and name not in ordered:
                lifted = _hit(shown[name], hit.final_score, query)
                points = (found[name].explanation or {}) if name in found else {}
                explanation = {**points, "current": 1.0} if query.explain else None
                ordered[name] = replace(lifted, explanation=explanation)
        parts = stale[hit.id].parts
        ordered[hit.id] = replace(hit, outdated=True, current=current, outdated_parts=parts)
    return list(ordered.values())[: query.limit]


def with_dates(view: View, hits: list[Hit], query: RecallQuery) -> list[Hit]:
    """Each on its own user's calendar or, if it has no user, on that of the one who asks."""
    calendar_for, dated = cache(partial(calendar_of, view)), []
    for hit in hits:
        record = hit.memory or hit.belief or hit.relationship
        assert record is not None
        calendar = calendar_for(record.user_id or view.scope.user_id)
        if isinstance(record, Memory):
            day: str | None = calendar.day(record.occurred_at, record.utc_offset_minutes)
        else:
            day = None if record.valid_from is None else calendar.day(record.valid_from)
        dated.append(replace(hit, date=day))
    return dated


def positions_to_reinforce(hits: Sequence[Hit], scope: Scope) -> list[int]:
    """What came only over a link is left out, or links would feed themselves.

    So is tenant knowledge, which the scope's user only reads.
    """
    found = (hit.memory for hit in hits if hit.memory is not None and hit.via is None)
    return [memory.position for memory in found if scope.sees(memory)]


def _hit(record: Indexed, relevance: float, query: RecallQuery) -> Hit:
    retention = record.retention if isinstance(record, Memory) else 1.0
    return Hit(
        kind=_KIND_OF[type(record)],
        id=record.id,
        content=content_of(record),
        relevance_score=relevance,
        retention=retention,
        final_score=final_score(relevance, retention, query.retention_weight),
        belief=record if isinstance(record, Belief) else None,
        memory=record if isinstance(record, Memory) else None,
        relationship=record if isinstance(record, Relationship) else None,
    )


def _best(hits: Iterable[Hit], query: RecallQuery, min_retention: float) -> list[Hit]:
    kept = [hit for hit in hits if hit.retention >= min_retention]
    return sorted(kept, key=lambda hit: -hit.final_score)[: query.limit]
