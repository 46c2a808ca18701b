"""How often the agent is right when it is sure."""

from typing import Literal

from msgspec import Struct, field

from ledger.wire.common import Limit, Name, Past, Text
from ledger.wire.time import Time

Period = Literal["day", "week", "month", "year"]


class CalibrationQuery(Past, kw_only=True):
    """A selection of decisions to score. `from` and `to` select decisions by `decided_at`."""

    question: Name | None = None
    policy: Name | None = None
    bins: Literal[1, 2, 4, 5, 10, 20, 25, 50, 100] = 10
    from_: Time | None = field(default=None, name="from")
    to: Time | None = None


class CalibrationSeriesQuery(CalibrationQuery, kw_only=True):
    bucket: Period = "week"
    cursor: Text | None = None
    limit: Limit = 100


class CalibrationBin(Struct, frozen=True):
    """The decisions in one range of confidence.

    `accuracy_low` and `accuracy_high` are the 95% Wilson interval.
    """

    lower: float
    upper: float
    count: int
    mean_confidence: float | None = None
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None


class Calibration(Struct, frozen=True):
    count: int
    unresolved: int
    brier: float | None
    log_loss: float | None
    ece: float | None
    bins: list[CalibrationBin]


class CalibrationBucket(Struct, frozen=True):
    """The decisions made in one period. `accuracy` below `mean_confidence` is overconfidence."""

    start: Time
    count: int
    unresolved: int
    brier: float | None
    log_loss: float | None
    ece: float | None
    mean_confidence: float | None
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
