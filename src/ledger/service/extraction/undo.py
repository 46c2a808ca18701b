"""Take back what an extractor did, last thing first, except where someone has acted since."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ledger.domain.beliefs.belief_events import BeliefRetracted
from ledger.domain.beliefs.beliefs import slot_of
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import start_of
from ledger.domain.extraction import extraction as rules
from ledger.domain.extraction.extraction import Effect, ExtractionUndone, Run
from ledger.domain.ids import position_in
from ledger.domain.intake.intake_events import IntakeResolved
from ledger.projections.beliefs import slots
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.extraction import extraction as model
from ledger.projections.extraction.extraction import RUNS
from ledger.projections.intake.intake import INTAKE
from ledger.service.engine.callers import Caller
from ledger.service.engine.findings import Findings
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.errors import NotFoundError
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory

UNDONE = "undone"
"""The reason for which an undo retracts a belief, or drops a held proposal."""

_RUNS_AT_ONCE = 50

WhyKept = Literal["approved", "acted_on", "not_restored"]


class KeptBelief(NamedTuple):
    """A belief that an undo leaves as it is.

    approved: someone let a held proposal through, which made or changed it.
    acted_on: the extractor made it, and it has changed since.
    not_restored: the extractor replaced, ended or repeated it, and it has changed since.
    """

    belief: Belief
    why: WhyKept


@dataclasses.dataclass
class UndoReport:
    """What an undo did. `counts` has `turns` set free, and beliefs `retracted` and `restored`."""

    counts: Counter[str] = dataclasses.field(default_factory=Counter)
    kept: dict[str, KeptBelief] = dataclasses.field(default_factory=dict)

    def keep(self, belief: Belief | None, why: WhyKept) -> None:
        if belief is not None:
            self.kept[belief.id] = KeptBelief(belief, why)


def made_on_approval(item: IntakeItem) -> int | None:
    """The position of the belief that a held proposal made. An approved end makes none."""
    if item.resulting_belief_id is None:
        return None
    position = position_in(item.resulting_belief_id, "bel")
    return position if position is not None and position > item.position else None


def runs_of(ledger: Ledger, caller: Caller, label: str) -> Iterator[list[Run]]:
    """Those that still stand, newest first."""
    cursor = None
    while True:
        with ledger.view(caller) as view:
            page = view.rows(RUNS).where(extractor=label).page(cursor, _RUNS_AT_ONCE)
            if not page.items and cursor is None:
                label_column = (RUNS.c.extractor,)
                known = view.rows(RUNS).values(*label_column, group_by=label_column)
                labels = ", ".join(sorted(name for (name,) in known)) or "none"
                raise NotFoundError(f"no extractor has the label {label}; there are: {labels}")
        yield [run for run in page.items if run.turns and not run.undone]
        if (cursor := page.next_cursor) is None:
            return


def undo(ledger: Ledger, caller: Caller, label: str, *, dry_run: bool = False) -> UndoReport:
    """A dry run counts the most that it could retract and restore."""
    report = UndoReport(Counter(turns=0, retracted=0, restored=0))
    for runs in runs_of(ledger, caller, label):
        if not dry_run:
            part = ledger.run(caller, _undo, Findings(runs)).value
            report.counts.update(part.counts)
            report.kept |= part.kept
            continue
        for run in runs:
            report.counts["turns"] += len(run.turns)
            report.counts["retracted"] += sum(effect.made is not None for effect in run.effects)
            report.counts["restored"] += sum(len(effect.altered) for effect in run.effects)
    return report


def undo_for_turns(write: Write, turns: Sequence[Memory]) -> None:
    """Undo the runs that saw these turns, whatever their label."""
    _undo_runs(write, _runs_that_saw(write.view(), turns))


def undo_proposals_of(write: Write, turns: Sequence[Memory]) -> list[Belief | IntakeItem]:
    """Undo only what came from these turns. Gives the beliefs and held proposals that went."""
    view, names = write.view(), {turn.id for turn in turns}
    gone: list[Belief | IntakeItem] = []
    for run in _runs_that_saw(view, turns):
        for effect in sorted(run.effects, key=lambda effect: -effect.item):
            item = write.unit(INTAKE).at(effect.item)
            if run.undone or item is None or names.isdisjoint(item.derived_from):
                continue
            _take_back(write, view, effect, UndoReport())
            made = None if effect.made is None else write.unit(BELIEFS).at(effect.made)
            if made is not None and made.undone:
                gone.append(made)
            elif item.status == "conflict" and item.resolution is None:
                gone.append(item)
    return gone[::-1]


def _runs_that_saw(view: View, turns: Sequence[Memory]) -> list[Run]:
    """Newest first."""
    rows = model.of_turns(view.target(model.PROJECTION), [turn.position for turn in turns])
    runs = view.rows(RUNS).at([row.run for row in rows if row.run is not None])
    return sorted(runs, key=lambda run: -run.position)


@writes("extraction.undo", role="admin", whole_tenant=True)
def _undo(write: Write, found: Findings[list[Run]]) -> UndoReport:
    return _undo_runs(write, found.value)


def _undo_runs(write: Write, runs: Sequence[Run]) -> UndoReport:
    view, report = write.view(), UndoReport()
    for run in runs:
        if (current := write.find(RUNS, run.id)) is None or current.undone:
            continue
        for effect in sorted(run.effects, key=lambda one: -one.item):
            _take_back(write, view, effect, report)
        write.emit([ExtractionUndone(id=run.id, owner=owner_of(run), turns=run.turns)])
        report.counts["turns"] += len(run.turns)
    return report


def _take_back(write: Write, view: View, effect: Effect, report: UndoReport) -> None:
    if effect.status == "conflict" and (item := write.unit(INTAKE).at(effect.item)):
        if item.resolution is None:
            owner = owner_of(item)
            write.emit([IntakeResolved(id=item.id, owner=owner, action="keep", reason=UNDONE)])
        elif item.resulting_belief_id is not None:
            report.keep(write.find(BELIEFS, item.resulting_belief_id), "approved")
    if effect.made is not None:
        made = _untouched(write, view, effect, effect.made)
        if made is None:
            # What an erased belief replaced does not come back either.
            report.keep(write.unit(BELIEFS).at(effect.made), "acted_on")
            return
        write.emit([BeliefRetracted(id=made.id, owner=owner_of(made), reason=UNDONE, undone=True)])
        report.counts["retracted"] += 1
    for record in range(effect.after + 1, effect.item):
        is_new = record != effect.made and write.unit(BELIEFS).at(record) is not None
        if is_new and (remainder := _untouched(write, view, effect, record)):
            owner = owner_of(remainder)
            write.emit([BeliefRetracted(id=remainder.id, owner=owner, reason=UNDONE, undone=True)])
    for record in effect.altered:
        if _untouched(write, view, effect, record) and (before := _at(view, effect.after, record)):
            write.emit([rules.restore(before, _rivals(write, before))])
            report.counts["restored"] += 1
        else:
            report.keep(write.unit(BELIEFS).at(record), "not_restored")


def _untouched(write: Write, view: View, effect: Effect, record: int) -> Belief | None:
    belief, left = write.unit(BELIEFS).at(record), _at(view, effect.item, record)
    return belief if belief and left and rules.is_as_left(belief, left) else None


def _at(view: View, position: int, record: int) -> Belief | None:
    """Within a command too, since a run may touch a belief twice."""
    return dataclasses.replace(view, position=position).rows(BELIEFS).where(record=record).first()


def _rivals(write: Write, belief: Belief) -> list[Belief]:
    if belief.cardinality != "one":
        return []
    return slots.around(write.unit(BELIEFS), slot_of(belief), start_of(belief.valid_from))
