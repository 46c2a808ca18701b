"""How often the agent is right when it is sure."""

from typing import Literal

from msgspec import Struct

from ledger.wire.common import Name, Past


class CalibrationQuery(Past, kw_only=True):
    question: Name | None = None
    policy: Name | None = None
    bins: Literal[1, 2, 4, 5, 10, 20, 25, 50, 100] = 10


class CalibrationBin(Struct, frozen=True):
    """`accuracy_low` and `accuracy_high` are the 95% Wilson interval."""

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
