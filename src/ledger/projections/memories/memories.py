"""Memories, and the strengths and associations that links and recalls add up to."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import sqlalchemy as sa

from ledger.domain.core.events import first_recorded_at
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.core.values import MILLION, millionths
from ledger.domain.documents import documents, passage_events
from ledger.domain.ids import position_in
from ledger.domain.memories import fading, memory_events
from ledger.domain.memories.fading import Strength
from ledger.domain.memories.memories import is_tenant_knowledge
from ledger.projections.memories import associations, saved_indexes
from ledger.projections.memories.associations import Sums, associates
from ledger.store.db.schema import key, metadata, required
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import TEXT, Row, number, one_of
from ledger.store.models.erasure import referring_to
from ledger.store.models.projection import Batch, Projection, Target, in_target
from ledger.store.models.records import Column, Reader, RecordTable, Reference
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.memories import Link, Memory
from ledger.wire.recall import Reinforcement


def _strengthened_for(reader: Reader, memories: Sequence[Memory]) -> list[Memory]:
    return strengthened(reader.view(), memories)


def _edited_in(memory: Memory) -> str | None:
    return None if memory.first_position is None else memory.thread


def _public_pinned(memory: Memory) -> int | None:
    """None for a passage, which is shown only where a query leads to it."""
    is_shown = is_tenant_knowledge(memory) and memory.status == "active" and not memory.document
    return int(memory.pinned) if is_shown else None


def _offset_at(memory: Memory) -> int | None:
    has_offset = memory.utc_offset_minutes is not None and memory.status != "retracted"
    return memory.occurred_at.micros if has_offset else None


def _saw_other_users(memory: Memory) -> int | None:
    """None for a memory that has no evidence."""
    return None if memory.seen_position is None else int(memory.saw_other_users)


MEMORIES = RecordTable(
    kind="memory",
    name="memories",
    state=Memory,
    prefix="mem",
    events=[*memory_events.EVENTS, passage_events.PassageRecorded],
    evolve=passage_events.evolve,
    columns=[
        Column("thread", TEXT, optional=True),
        Column("project", TEXT, optional=True),
        Column("active", value=lambda memory: int(memory.status == "active")),
        Column("pinned", value=lambda memory: int(memory.pinned)),
        Column("edited_in", TEXT, optional=True, value=_edited_in),
        Column("first_position", optional=True),
        Column("public_pinned", optional=True, value=_public_pinned),
        Column("offset_at", optional=True, value=_offset_at),
        Column("saw_other_users", optional=True, value=_saw_other_users),
        Column("answers_position", optional=True),
        Column("document", TEXT, optional=True, value=documents.key_of),
    ],
    indexes={
        "thread": ("thread", "record"),
        "project": ("project", "record"),
        "edit": ("edited_in", "first_position", "record"),
        # It has all that a query asks, so counting public memories reads none of them.
        "public": ("public_pinned", "until", "record", "user_id", "agent_id", "since"),
        "pinned": ("user_id", "until", "record"),
        "offset": ("user_id", "until", "offset_at"),
        "evidence": ("saw_other_users", "user_id", "record"),
        "answer": ("answers_position", "record"),
        "document": ("document", "until", "user_id"),
    },
    only={
        "pinned": "pinned = 1",
        "offset": "offset_at IS NOT NULL",
    },
    references=[Reference("summarises", "derives"), Reference("superseded_by", kept_for="owner")],
    presenter=_strengthened_for,
    common=is_tenant_knowledge,
)
LINKS = RecordTable(
    kind="link",
    name="links",
    state=Link,
    prefix="lnk",
    events=[memory_events.LinkRecorded],
    evolve=memory_events.evolve_link,
    references=[Reference("from_", "quotes"), Reference("to", "quotes")],
)
RECALLS = RecordTable(
    kind="recall",
    name="recalls",
    state=Reinforcement,
    prefix="rcl",
    events=[memory_events.RecallRecorded],
    evolve=memory_events.evolve_recall,
)

accesses = sa.Table(
    "memory_accesses",
    metadata,
    *map(key, ("tenant_id", "generation", "memory", "recall")),
    required("accessed_at"),
)
"""Kept apart from the sums, so that the last access is still known when a recall is erased."""
strengths = sa.Table(
    "memory_strengths",
    metadata,
    *map(key, ("tenant_id", "generation", "memory")),
    *map(required, ("accesses", "gain_millionths")),
)

_Cause = Link | Reinforcement


def _pairs(cause: _Cause) -> Iterable[tuple[int, int, int]]:
    if isinstance(cause, Link):
        first, second = (position_in(end, "mem") or 0 for end in (cause.from_, cause.to))
        return [(first, second, millionths(cause.added))]
    gain = millionths(cause.link_gain)
    return [(*pair, gain) for group in cause.linked for pair in combinations(group, 2)]


def _touched(causes: Sequence[_Cause]) -> set[int]:
    linked = {end for one in causes if isinstance(one, Link) for end in next(iter(_pairs(one)))[:2]}
    return linked | {memory for one in causes for memory, _gain in _gains(one)}


def _gains(cause: _Cause) -> Sequence[tuple[int, float]]:
    return cause.gains if isinstance(cause, Reinforcement) else ()


def _strengths(
    target: Target, causes: Sequence[_Cause], present: Container[int], sign: int
) -> list[Row]:
    """What these add or take away. They have no effect on a memory that is gone."""
    return [
        (*target[1:], memory, sign, sign * millionths(gain))
        for cause in causes
        for memory, gain in _gains(cause)
        if memory in present
    ]


def _associations(causes: Sequence[_Cause], present: Container[int], sign: int) -> Sums:
    sums: dict[int, Counter[int]] = defaultdict(Counter)
    for cause in causes:
        for first, second, gain in _pairs(cause):
            if gain and first in present and second in present:
                sums[first][second] += sign * gain
                sums[second][first] += sign * gain
    return sums


def _project(batch: Batch) -> None:
    causes: list[_Cause] = [step.after for step in batch.steps(LINKS)]
    causes += [step.after for step in batch.steps(RECALLS)]
    if not causes:
        return
    unit = batch.units[MEMORIES]
    for memory in _touched(causes):
        unit.want_record(memory)
    present = set(filter(unit.at, _touched(causes)))
    batch.pending.sums[strengths] += _strengths(batch.target, causes, present, 1)
    if sums := _associations(causes, present, 1):
        batch.pending.upserts[associates] += associations.rows_with(batch.target, sums)
    batch.pending.inserts[accesses] += [
        (*batch.target[1:], memory, cause.position, first_recorded_at(cause).micros)
        for cause in causes
        for memory, _gain in _gains(cause)
        if memory in present
    ]


def _forget(target: Target, records: Sequence[Record]) -> None:
    saved_indexes.forget(target, records)
    _undo(target, [one for one in records if isinstance(one, _Cause)])
    if gone := [one.position for one in records if isinstance(one, Memory)]:
        associations.forget(target, gone)
        for table in (accesses, strengths):
            target.run(_delete(table), memories=gone)


def _undo(target: Target, causes: Sequence[_Cause]) -> None:
    """Take back what erased links and recalls gave to the memories that stay."""
    if not causes:
        return
    # A generation under construction may not have come to them yet.
    held = _held(target, LINKS, causes) | _held(target, RECALLS, causes)
    causes = [one for one in causes if one.position in held]
    touched = sorted(_touched(causes))
    if rows := _strengths(target, causes, set(touched), -1):
        target.connection.upsert(strengths, rows, add=True)
    associations.add(target, _associations(causes, set(touched), -1))
    # Where the memory went first, the sum is now below zero.
    target.run(_delete(strengths).where(strengths.c.accesses <= 0), memories=touched)
    own = _delete(accesses).where(one_of(accesses.c.recall, "gone"))
    target.run(own, memories=touched, gone=sorted(held))


def _held(target: Target, table: RecordTable[Any], records: Sequence[Record]) -> set[int]:
    found = sa.select(table.c.record).where(*table.within("record"), one_of(table.c.record, "all"))
    return {record for (record,) in target.run(found, all=[one.position for one in records])}


def _of_each(
    target: Target, statement: sa.Select[Any], memories: Sequence[int], **parameters: int
) -> list[Row]:
    each = seeking(target.connection, statement, "memory")
    return target.run(each, keys=sorted(set(memories)), **parameters)


def _delete(table: sa.Table) -> sa.Delete:
    return sa.delete(table).where(in_target(table), one_of(table.c.memory, "memories"))


PROJECTION = Projection(
    "memories",
    version=1,
    records=[MEMORIES, LINKS, RECALLS],
    tables=[accesses, strengths, associates],
    project=_project,
    forget=_forget,
)

_s = strengths.c
_LAST_ACCESS = (
    sa.select(accesses.c.accessed_at)
    .where(in_target(accesses), accesses.c.memory == _s.memory)
    .order_by(accesses.c.recall.desc())
    .limit(number(1))
    .scalar_subquery()
)
_STRENGTHS = sa.select(
    _s.memory, _s.accesses, _s.gain_millionths, _LAST_ACCESS.label("last")
).where(in_target(strengths))
_RECALLED_BY = sa.select(accesses.c.recall).where(
    in_target(accesses), accesses.c.recall <= sa.bindparam("upto")
)
IN_NO_THREAD = MEMORIES.c.thread.is_(None)
_NO_PASSAGE = MEMORIES.c.document.is_(None)
_RECALLS = sa.select(RECALLS.c.record, RECALLS.c.state).where(*RECALLS.within("record"))


def active(view: View) -> Rows[Memory]:
    return view.rows(MEMORIES).where(active=1)


def without_passages(view: View) -> Rows[Memory]:
    """The active turns and notes."""
    return active(view).filter(_NO_PASSAGE)


def latest_offset(view: View, user_id: str) -> int | None:
    """Of the user's latest memory that has one."""
    rows = view.rows(MEMORIES).where(user_id=user_id).through("offset")
    latest = rows.all(order="offset_at", limit=1)
    return latest[0].utc_offset_minutes if latest else None


def public(view: View, limit: int, project: str | None = None) -> tuple[list[Memory], int]:
    """So many active ones that every user sees, the pinned and then the newest, and the number."""
    found: list[Memory] = []
    for pinned in 1, 0:
        rows = view.rows(MEMORIES).where(public_pinned=pinned).near(project)
        found += rows.all(limit=limit - len(found))
    every = view.rows(MEMORIES).among("public_pinned", [0, 1]).near(project)
    return found, every.count() if len(found) == limit else len(found)


def strengthened(view: View, memories: Sequence[Memory]) -> list[Memory]:
    """Stored memories, with their strength and retention at the view's time."""
    if not memories:
        return []
    positions = [one.position for one in memories]
    if view.is_past:
        known = _past_strengths(view, positions)
    else:
        rows = _of_each(view.target(PROJECTION), _STRENGTHS, positions)
        known = {row[0]: Strength._make(row[1:]) for row in rows}
    return [fading.as_of(one, known.get(one.position), view.now) for one in memories]


def _past_recalls(view: View, memories: Sequence[int]) -> list[Reinforcement]:
    """The sums are only for now, so the past adds up the recalls until the view's position."""
    target = view.target(PROJECTION)
    each = seeking(view.connection, _RECALLED_BY, "memory")
    found = target.run(each, keys=sorted(set(memories)), upto=view.position)
    if not (keys := sorted({recall for (recall,) in found})):
        return []
    rows = target.run(seeking(view.connection, _RECALLS, "record"), keys=keys)
    return [RECALLS.decode(state) for _, state in sorted(rows)]


def _past_strengths(view: View, memories: list[int]) -> dict[int, Strength]:
    known: dict[int, Strength] = {}
    for recall in _past_recalls(view, memories):
        for memory, gain in recall.gains:
            count, total, _time = known.get(memory, (0, 0, 0))
            time = first_recorded_at(recall).micros
            known[memory] = Strength(count + 1, total + millionths(gain), time)
    return known


def _past_associations(view: View, memories: Sequence[int]) -> Sums:
    tenant, wanted = replace(view, scope=WHOLE_TENANT), set(memories)
    ids = [one.id for one in tenant.rows(MEMORIES).at(memories)]
    links = [one for _, one in referring_to(tenant, ids, ["quotes"]) if isinstance(one, Link)]
    causes: list[_Cause] = [*links, *_past_recalls(view, memories)]
    sums = _associations(causes, _touched(causes), 1)
    return {memory: others for memory, others in sums.items() if memory in wanted}


def linked(view: View, memories: Sequence[int], least: float = 0) -> list[tuple[int, int, float]]:
    """Memory, other and strength. The caller must check that it sees the other."""
    floor = millionths(least)
    if view.is_past:
        sums = _past_associations(view, memories)
    else:
        sums = associations.of(view.target(PROJECTION), memories, floor)
    return [
        (memory, other, min(1.0, total / MILLION))
        for memory, others in sums.items()
        for other, total in others.items()
        if total >= floor
    ]
