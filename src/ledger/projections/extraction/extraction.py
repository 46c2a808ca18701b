"""The extractor's runs, and where each user turn stands with it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ledger.domain.core.events import Entry
from ledger.domain.extraction import extraction
from ledger.domain.extraction.extraction import (
    ExtractionFailed,
    ExtractionFinished,
    ExtractionUndone,
    Run,
)
from ledger.domain.memories.memory_events import MemoryRetracted, TurnRecorded
from ledger.store.db.schema import key, metadata, optional, partial_index, required
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import INTEGER, TEXT, number, one_of
from ledger.store.models.projection import Batch, Projection, Target, in_target
from ledger.store.models.records import Column, RecordTable
from ledger.wire.common import Record
from ledger.wire.time import micros_of

RUNS = RecordTable(
    kind="extraction",
    name="extractions",
    state=Run,
    prefix="ext",
    events=extraction.EVENTS,
    evolve=extraction.evolve,
    columns=[Column("extractor", TEXT)],
    indexes={"extractor": ("extractor", "record")},
)

_WITHIN = ("tenant_id", "generation")
_UNSEEN = "run IS NULL AND turn <> -1"
_WAITING = "run IS NULL AND due_at IS NOT NULL"
_FAILED = "run IS NULL AND error IS NOT NULL"

turn_extractions = sa.Table(
    "turn_extractions",
    metadata,
    *map(key, (*_WITHIN, "turn")),
    required("conversation", TEXT),
    optional("run"),
    optional("due_at"),
    required("tries"),
    optional("error", TEXT),
    partial_index("turn_extractions_unseen", *_WITHIN, "conversation", "turn", where=_UNSEEN),
    partial_index("turn_extractions_waiting", *_WITHIN, "conversation", "turn", where=_WAITING),
    partial_index("turn_extractions_failed", *_WITHIN, "turn", where=_FAILED),
)
"""A row for each user turn that has a user. `run` has seen it. Without `due_at`, it is not sent.

Until a turn has been tried, `due_at` is when it arrived.
"""


class TurnProgress(NamedTuple):
    turn: int
    conversation: str
    run: int | None = None
    due_at: int | None = None
    tries: int = 0
    error: str | None = None


_c, _OWN = turn_extractions.c, in_target(turn_extractions)
_DELETE = sa.delete(turn_extractions).where(_OWN, one_of(_c.turn, "records"))
_UNSEE = sa.update(turn_extractions).where(_OWN, one_of(_c.turn, "records")).values(run=sa.null())


def _project(batch: Batch) -> None:
    """The rows that a batch touches are read, changed in its order, and written whole."""
    changes = [change for entry in batch.entries for change in _changes(entry)]
    earlier = [turn for turn, _change in changes if turn <= batch.after]
    rows = {one.turn: one for one in of_turns(batch.target, earlier)} if earlier else {}
    for entry in batch.entries:
        event = entry.event
        if isinstance(event, TurnRecorded) and event.role == "user" and event.owner.user_id:
            due_at = entry.recorded_at.micros if event.extract else None
            rows[entry.record] = TurnProgress(entry.record, event.conversation, due_at=due_at)
    gone = []
    for turn, change in changes:
        if turn in rows and change is None:
            gone.append(rows.pop(turn).turn)
        elif turn in rows and change is not None:
            rows[turn] = rows[turn]._replace(**change)
    place = batch.target[1:]
    if gone:
        batch.target.run(_DELETE, records=gone)
    batch.pending.upserts[turn_extractions] += [(*place, *row) for row in rows.values()]


def _changes(entry: Entry) -> list[tuple[int, dict[str, Any] | None]]:
    match entry.event:
        case ExtractionFinished(turns=turns):
            return [(turn, {"run": entry.record}) for turn in turns]
        case ExtractionFailed(retries=retries, error=error):
            return [
                (one.turn, {"due_at": micros_of(one.due_at), "tries": one.tries, "error": error})
                for one in retries
            ]
        case ExtractionUndone(turns=turns):
            return [
                (one, {"run": None, "due_at": None, "tries": 0, "error": None}) for one in turns
            ]
        case MemoryRetracted():
            return [(entry.record, None)]
    return []


def _forget(target: Target, records: Sequence[Record]) -> None:
    target.run(_DELETE, records=[one.position for one in records])
    runs = (one for one in records if isinstance(one, Run) and not one.undone)
    if turns := [turn for run in runs for turn in run.turns]:
        target.run(_UNSEE, records=turns)


PROJECTION = Projection(
    "extraction",
    version=2,
    records=[RUNS],
    tables=[turn_extractions],
    project=_project,
    forget=_forget,
    also_reads=[TurnRecorded, MemoryRetracted],
)

_MOST, _NOW, _AFTER = (sa.bindparam(name, type_=INTEGER) for name in ("most", "now", "after"))
_QUIET, _OVERDUE = (sa.bindparam(name, type_=INTEGER) for name in ("quiet", "overdue"))
_STANDINGS = sa.select(*(_c[name] for name in TurnProgress._fields)).where(_OWN)
_NEXT = {
    asked: _STANDINGS.where(
        sa.text(_UNSEEN if asked else _WAITING),
        _c.conversation == sa.bindparam("conversation"),
        _c.turn > _AFTER,
    )
    .order_by(_c.turn)
    .limit(_MOST)
    for asked in (True, False)
}
_DUE = (
    sa.select(_c.conversation)
    .where(_OWN, sa.text(_WAITING), _c.due_at <= _NOW)
    .group_by(_c.conversation)
    .having(
        (sa.func.max(_c.due_at) <= _QUIET)
        | (sa.func.min(_c.due_at) <= _OVERDUE)
        | (sa.func.max(_c.tries) > number(0))
    )
    .order_by(sa.func.min(_c.turn))
    .limit(_MOST)
)
_UNSEEN_COUNTS = (
    sa.select(_c.conversation, sa.func.count())
    .where(_OWN, sa.text(_UNSEEN))
    .group_by(_c.conversation)
    .order_by(sa.func.min(_c.turn))
)
_COUNT_WAITING = sa.select(sa.func.count()).where(_OWN, sa.text(_WAITING))
_COUNT_STUCK = sa.select(sa.func.count()).where(_OWN, sa.text(_FAILED), _c.due_at.is_(None))
_LAST_ERROR = (
    sa.select(_c.error).where(_OWN, sa.text(_FAILED)).order_by(_c.turn.desc()).limit(number(1))
)


def of_turns(target: Target, turns: Sequence[int]) -> list[TurnProgress]:
    each = seeking(target.connection, _STANDINGS, "turn")
    return sorted(map(TurnProgress._make, target.run(each, keys=sorted(set(turns)))))


def following(
    target: Target, conversation: str, after: int, most: int, *, asked: bool
) -> list[TurnProgress]:
    """The turns that wait or, if `asked` for, all that are unseen. Oldest first."""
    rows = target.run(_NEXT[asked], conversation=conversation, after=after, most=most)
    return list(map(TurnProgress._make, rows))


def due(target: Target, now: int, gather_micros: int, most: int) -> list[str]:
    """The conversations that have a turn to send, longest waiting first.

    New turns wait until their conversation has been quiet for `gather_micros`.
    """
    quiet, overdue = now - gather_micros, now - gather_micros * extraction.LONGEST_GATHERING
    rows = target.run(_DUE, now=now, quiet=quiet, overdue=overdue, most=most)
    return [conversation for (conversation,) in rows]


def unseen(target: Target) -> dict[str, int]:
    """How many turns each conversation has that no run has seen."""
    return {row[0]: row[1] for row in target.run(_UNSEEN_COUNTS)}


def backlog(target: Target) -> tuple[int, int, str | None]:
    """How many turns wait, how many have had all their tries, and why the newest failed."""
    errors = target.run(_LAST_ERROR)
    waiting, stuck = (target.run(count)[0][0] for count in (_COUNT_WAITING, _COUNT_STUCK))
    return waiting, stuck, errors[0][0] if errors else None
