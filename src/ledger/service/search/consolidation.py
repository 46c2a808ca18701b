"""Compress fading memories into summaries, and retract those that have faded away."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ledger.domain.beliefs.doubts import sources_of
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.memories import consolidation as rules
from ledger.projections.memories import memories as model
from ledger.projections.memories.memories import MEMORIES
from ledger.projections.search import embeddings as stored
from ledger.recall import topics
from ledger.recall.quantisation import from_bytes
from ledger.service.audit.holds import Cover
from ledger.service.engine.callers import Caller
from ledger.service.engine.findings import Findings
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves, writes
from ledger.service.engine.write import Write
from ledger.service.memories.memories import defaults_of
from ledger.service.memories.memory_uses import unused
from ledger.store.log import tenants
from ledger.store.models.erasure import referring_to
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.memories import (
    Compression,
    Consolidation,
    ConsolidationRequest,
    FadingMemory,
    Memory,
    PromotionCandidate,
)

_PAGE_MEMORIES = 1000
_COMPARED_AT_ONCE = 2000
_MOST_CHANGES = 5000


class _Plan(NamedTuple):
    """The groups to compress and the memories to delete, and the reply if all goes so."""

    groups: list[list[Memory]]
    faded: list[Memory]
    report: Consolidation


@serves(endpoints.CONSOLIDATE)
@task("writer")
def consolidate(
    ledger: Ledger, caller: Caller, request: ConsolidationRequest
) -> Reply[Consolidation]:
    """Summarise groups of fading memories, and retract those that have faded away.

    Nothing is touched that is held, pinned, in use, up for promotion, or of importance 0.8 or more.
    No turn is retracted, nor the source of a belief, nor a summary that holds one.
    """
    fading, promotable = [], []
    with ledger.view(caller) as view:
        for memory in _changeable(view, request.user_id):
            if rules.is_fading(memory):
                fading.append(memory)
            if rules.is_promotable(memory):
                promotable.append(memory)
        idle = _free(view, fading)
        deletable = _deletable(view, idle)
    compressible = [one for one in idle[::-1] if rules.is_compressible(one, view.now)]
    groups = list(_groups(ledger, view.head.tenant_id, compressible))
    grouped = {one.id for group in groups for one in group}
    faded = [memory for memory in deletable if memory.id not in grouped]
    room = _MOST_CHANGES - np.cumsum([0, *map(len, groups)])
    taken = groups[: np.count_nonzero(room[1:] >= 0)], faded[: max(room[-1], 0)]
    report = Consolidation(
        decayed=[FadingMemory(one.id, one.retention) for one in fading],
        compressed=[Compression(None, [one.id for one in group]) for group in taken[0]],
        promotion_candidates=[
            PromotionCandidate(one.id, one.stability, one.access_count) for one in promotable
        ],
        deleted=len(taken[1]),
        more=bool(room[-1] < len(faded)),
    )
    if request.dry_run:
        return Reply(report, view.position)
    return ledger.run(caller, _apply, Findings(_Plan(*taken, report)), request)


def consolidate_all(ledger: Ledger) -> Iterator[None]:
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    for head in heads:
        while ledger.run(ledger.local(head.name), consolidate, ConsolidationRequest()).value.more:
            yield
        yield


@writes("consolidation._apply")
def _apply(write: Write, plan: Findings[_Plan], _request: ConsolidationRequest) -> Consolidation:
    """Each memory is checked again, since it may have been used, held or erased meanwhile."""
    groups, faded, report = plan.value
    unit, planned = write.unit(MEMORIES), [*faded, *(one for group in groups for one in group)]
    for memory in planned:
        unit.want_record(memory.position)
    standing = [now for one in planned if (now := unit.at(one.position))]
    view = write.view()
    current = {one.id: one for one in model.strengthened(view, _free(view, standing))}

    def still(memories: Sequence[Memory]) -> list[Memory]:
        return [current[one.id] for one in memories if one.id in current]

    compressed = []
    for group in groups:
        members = [one for one in still(group) if rules.is_compressible(one, write.now)]
        if len(members) >= rules.SMALLEST_GROUP:
            defaults = defaults_of(write.settings)
            events = rules.compress(members, defaults, write.now, write.mint(MEMORIES))
            write.emit(events)
            compressed.append(Compression(events[0].id, [one.id for one in members]))
    deleted = _deletable(write.view(), still(faded))
    for memory in deleted:
        write.emit([rules.fade(memory)])
    return replace(report, compressed=compressed, deleted=len(deleted))


def _deletable(view: View, memories: Sequence[Memory]) -> list[Memory]:
    """A belief keeps its source whoever owns it, so this looks at the whole tenant."""
    faded = [memory for memory in memories if rules.is_deletable(memory, view.now)]
    summarised = view.in_tenant([name for memory in faded for name in memory.summarises])
    sources = _sources_among(view, [*(memory.id for memory in faded), *summarised])
    deletable = []
    for memory in faded:
        found = (summarised.get(name) for name in memory.summarises)
        originals = [original for original in found if isinstance(original, Memory)]
        if not rules.is_irreplaceable(memory, originals, sources):
            deletable.append(memory)
    return deletable


def _sources_among(view: View, ids: Sequence[str]) -> set[str]:
    whole = dataclasses.replace(view, scope=WHOLE_TENANT)
    derived = referring_to(whole, ids, ["derives"]) if ids else []
    return {source for found in derived for source in sources_of(found.record)}


def _free(view: View, memories: Sequence[Memory]) -> list[Memory]:
    """Those that are neither in use nor under a hold."""
    if not (idle := unused(view, memories)):
        return []
    cover = Cover(view)
    return [one for one in idle if not cover.holds_on(one)]


def _changeable(view: View, user_id: str | None) -> Iterator[Memory]:
    """Newest first. Selecting by owner leaves out tenant knowledge, which a user cannot change."""
    cursor, owner = None, user_id or view.scope.user_id
    while True:
        page = model.active(view).where(user_id=owner).page(cursor, _PAGE_MEMORIES)
        yield from model.strengthened(view, page.items)
        if (cursor := page.next_cursor) is None:
            return


def _groups(ledger: Ledger, tenant_id: int, memories: Sequence[Memory]) -> Iterator[list[Memory]]:
    audiences = defaultdict(list)
    for memory in memories:
        audiences[rules.audience_of(memory)].append(memory)
    for audience in audiences.values():
        for start in range(0, len(audience) - rules.SMALLEST_GROUP + 1, _COMPARED_AT_ONCE):
            some = audience[start : start + _COMPARED_AT_ONCE]
            for places in _topics(ledger, tenant_id, some):
                topic = [some[place] for place in places]
                yield from rules.portions(topic, ledger.settings.max_text_bytes)


def _topics(ledger: Ledger, tenant_id: int, memories: Sequence[Memory]) -> list[list[int]]:
    """By their stored vectors if all have one, so no model is needed here."""
    positions, vectors = [one.position for one in memories], {}
    if (name := ledger.embedder.model) is not None:
        with ledger.database.read() as connection:
            vectors = stored.of(connection, tenant_id, name, positions)
    matrix = None
    if len(vectors) == len(memories):
        matrix = np.concatenate([from_bytes(vectors[one], len(vectors[one])) for one in positions])
    return topics.groups_of([one.content for one in memories], matrix)
