"""The confidence from which an agent may act without asking."""

import unicodedata

from msgspec import Struct

from ledger.wire.calibration import ConfidenceBand, Target
from ledger.wire.common import Name, Past
from ledger.wire.time import Time


class ReflexQuery(Past, kw_only=True):
    """A request for the thresholds at which an agent may act alone.

    `target` is the mean accuracy that acting must reach. No data can prove a target of 1.

    Only the decisions of `policy` count. Left out, it is the default label, `baseline/v1`.
    """

    target: Target = 0.95
    policy: Name | None = None


class ReflexThreshold(Struct, frozen=True, omit_defaults=True):
    """The lowest confidence at which an agent may act alone on one question.

    A null `threshold` means never act.

    `support` counts the resolved decisions at or above it, of `resolved` in all. `coverage` is the
    share of all decisions, resolved or not, at or above it.

    `suspended_at` is when a run of failures last withdrew it. Only later outcomes support it, and
    it is `suspended` until they do. Both are left out if that has never happened.

    Do not act in `weak_bands`: the outcomes there fall short of the target, and only those at other
    confidences lift the mean. It is left out if there are none.
    """

    threshold: float | None
    measured: bool
    support: int
    coverage: float
    resolved: int
    suspended: bool = False
    suspended_at: Time | None = None
    weak_bands: tuple[ConfidenceBand, ...] = ()


class ReflexPolicy(Struct, frozen=True):
    """The thresholds at which an agent may act alone.

    `thresholds` is by question. `version` changes only when a threshold does.
    """

    version: str
    target: float
    thresholds: dict[str, ReflexThreshold]

    def may_act(self, question: str, confidence: float) -> bool:
        """Never for a question without a threshold, in a weak band, or outside 0 to 1."""
        found = self.thresholds.get(unicodedata.normalize("NFC", question))
        if found is None or found.threshold is None:
            return False
        # The ledger keeps six decimals, and measured the threshold on those.
        kept = round(confidence, 6)
        is_weak = any(band.includes(kept) for band in found.weak_bands)
        return found.threshold <= kept <= 1 and not is_weak
