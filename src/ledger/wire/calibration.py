"""How often the agent is right when it is sure."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ledger.wire.common import Fraction, Limit, Name, Past, Text
from ledger.wire.time import Time

Period = Literal["day", "week", "month", "year"]
Target = Annotated[float, Meta(gt=0, le=0.999999)]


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


class CurveQuery(Past, kw_only=True):
    """A request for how often one question's decisions are right, at each confidence."""

    question: Name
    policy: Name | None = None
    target: Target | None = None


class EstimateQuery(CurveQuery, kw_only=True):
    """A request for the chance that a decision made with this `confidence` is right.

    Only the decisions of `policy` count. Left out, it is the default label, `baseline/v1`.

    Only outcomes since the last suspension count, at the reflex policy's default target or at
    `target`.
    """

    confidence: Fraction


class CalibrationEstimate(Struct, frozen=True):
    """The chance of being right, from the `count` outcomes in one band of confidence.

    `low` and `high` are 95% bounds that hold however often they are read. With no outcomes,
    `probability` is null and the bounds are 0 and 1.
    """

    probability: float | None
    low: float
    high: float
    count: int


class ConfidenceBand(Struct, frozen=True):
    """The confidences from `lower` up to, but without, `upper`. An `upper` of 1 is included."""

    lower: float
    upper: float

    def includes(self, confidence: float) -> bool:
        return self.lower <= confidence < self.upper or confidence == self.upper == 1


class CalibrationBand(ConfidenceBand, frozen=True):
    estimate: CalibrationEstimate
