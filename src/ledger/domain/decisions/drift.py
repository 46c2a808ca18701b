"""Notices that an agent which has earned a reflex threshold has begun to fail."""

import math

from ledger.domain.decisions.reflex import lowest_earned

OUTCOMES_PER_FALSE_ALARM = 1_000_000
"""At least so many, on average, while accuracy is at or above the target."""

_ODDS_WATCHED = (2, 4, 20)
_ALARM = math.log(len(_ODDS_WATCHED) * OUTCOMES_PER_FALSE_ALARM)
_LOOKS_PER_HISTORY = 256


class Watch:
    """Takes one question's outcomes in the order in which they came to count.

    It runs Page's CUSUM for a slight, a clear and a gross rise in the odds of error, over the
    outcomes at or above the lowest threshold that has been earned. At or above the target, each
    likelihood ratio is a supermartingale, which gives the rate of false alarms. An alarm discards
    all `evidence`, so the threshold has to be earned again. `suspensions` has their positions.
    """

    def __init__(self, target: float) -> None:
        self.seen = 0
        self.suspensions: list[int] = []
        self._target = target
        # By result, the logarithm of each likelihood ratio.
        scales = {odds: target + odds * (1 - target) for odds in _ODDS_WATCHED}
        self._steps = {
            True: [-math.log(scale) for scale in scales.values()],
            False: [math.log(odds / scale) for odds, scale in scales.items()],
        }
        self._begin()

    @property
    def suspended_by(self) -> int | None:
        return self.suspensions[-1] if self.suspensions else None

    def _begin(self) -> None:
        self.evidence: dict[int, tuple[int, int]] = {}
        self._sums = [0.0] * len(_ODDS_WATCHED)
        self._watched_from = math.inf
        self._counted = self._next_look = 0

    def observe(self, position: int, hundredth: int, correct: bool) -> None:
        self.seen += 1
        if not (correct or self.evidence or self.suspended_by is None):
            return  # It is still the run of failures that raised the alarm.
        if self._is_watched(hundredth):
            steps = zip(self._sums, self._steps[correct], strict=True)
            self._sums = [max(before + step, 0.0) for before, step in steps]
            if max(self._sums) >= _ALARM:
                self.suspensions.append(position)
                self._begin()
                return
        right, wrong = self.evidence.get(hundredth, (0, 0))
        self.evidence[hundredth] = (right + correct, wrong + (not correct))
        self._counted += 1

    def _is_watched(self, hundredth: int) -> bool:
        """Finding the threshold costs most, so it is done less often as the evidence grows."""
        if hundredth < self._watched_from and self._counted >= self._next_look:
            self._next_look = self._counted + 1 + self._counted // _LOOKS_PER_HISTORY
            lowest, _support = lowest_earned(self.evidence, self._target)
            if lowest is not None:
                self._watched_from = min(self._watched_from, lowest)
        return hundredth >= self._watched_from
