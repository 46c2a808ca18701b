"""The drift watches that this process holds, by what they were asked about."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from threading import Lock

from msgspec.structs import replace

from ledger.domain.decisions import reflex
from ledger.domain.decisions.calibration import Grid, total
from ledger.domain.decisions.drift import Watch
from ledger.projections.decisions.calibration import PROJECTION, by_question, verdicts_after
from ledger.store.models.view import View
from ledger.wire.calibration import CalibrationQuery
from ledger.wire.reflex import ReflexThreshold

_SELECTIONS_KEPT = 256


class Watches:
    """The drift watch of each question, for one selection of decisions and one target.

    No read model can hold it, since it depends on what is asked. A process keeps those in use,
    and shows each only the verdicts that are new to it.
    """

    def __init__(self, target: float) -> None:
        self.lock = Lock()
        self._target = target
        self._position = self._generation = 0
        self._by_question: dict[str, Watch] = {}

    def thresholds(self, view: View, query: CalibrationQuery) -> dict[str, ReflexThreshold]:
        return {
            question: self._threshold(view, self._by_question[question], grid)
            for question, grid in self._catch_up(view, query).items()
        }

    def watch_of(self, view: View, query: CalibrationQuery, question: str) -> Watch:
        """Read it only while holding the lock."""
        self._catch_up(view, query)
        return self._by_question.get(question) or Watch(self._target)

    def _catch_up(self, view: View, query: CalibrationQuery) -> dict[str, Grid]:
        grids, generation = by_question(view, query), view.target(PROJECTION).generation
        known, self._by_question = self._by_question, {}
        after, self._position = self._position, 0  # So that a failure leaves nothing half seen.
        if generation != self._generation or after > view.position:
            known, after = {}, 0
        watches = defaultdict(lambda: Watch(self._target), known)
        _show(watches, view, query, after)
        for question, grid in grids.items():
            # It has seen more than count if a verdict has been replaced or erased.
            if watches[question].seen != total(grid.values()).resolved:
                del watches[question]
                _show(watches, view, replace(query, question=question), 0)
        self._by_question = {question: watches[question] for question in grids}
        self._position, self._generation = view.position, generation
        return grids

    def _threshold(self, view: View, watch: Watch, grid: Grid) -> ReflexThreshold:
        since = None if watch.suspended_by is None else view.at_position(watch.suspended_by).now
        return reflex.threshold_of(grid, self._target, watch.evidence, since)


def new_cache() -> Callable[[object, float], Watches]:
    """Gives the watches of a selection and a target, and keeps those that were used last."""
    return lru_cache(_SELECTIONS_KEPT)(lambda _selection, target: Watches(target))


def _show(
    watches: defaultdict[str, Watch], view: View, query: CalibrationQuery, after: int
) -> None:
    earlier = sum(watch.seen for watch in watches.values())
    for question, position, hundredth, correct in verdicts_after(view, query, after, earlier):
        watches[question].observe(position, hundredth, correct)
