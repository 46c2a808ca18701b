"""What a mistake and a question to a person cost, and whether acting alone is then worth it."""

import math
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

from ledger.wire.errors import ValidationError

_TARGETS = (0.5, 0.8, 0.9, 0.95, 0.99)
"""Few, because the ledger keeps a drift watch for each target that it is asked about."""


class Costs(NamedTuple):
    error: float
    asking: float

    def favour_acting(self, accuracy: float) -> bool:
        return (1 - accuracy) * self.error <= self.asking

    def target(self) -> float:
        """The lowest usual target at which acting pays, so that a drop below it is noticed."""
        return next(filter(self.favour_acting, _TARGETS), _TARGETS[-1])


def costs_of(cost_of_error: float | None, cost_of_asking: float | None) -> Costs | None:
    if cost_of_error is None and cost_of_asking is None:
        return None
    return Costs(_cost(cost_of_error, "cost_of_error"), _cost(cost_of_asking, "cost_of_asking"))


def _cost(given: object, field: str) -> float:
    if given is None:
        raise ValidationError("is required with the other cost", field=field)
    if not isinstance(given, Real | Decimal) or not 0 <= float(given) < math.inf:
        raise ValidationError("must be a finite number, 0 or more", field=field)
    return float(given)
