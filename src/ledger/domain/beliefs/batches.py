"""The rule that a batch of assertions must not correct its own values."""

from ledger.domain.beliefs.beliefs import Claim
from ledger.domain.core.validity import start_of
from ledger.domain.core.values import canonical
from ledger.wire.errors import ValidationError


class Starts:
    """The value that a batch gives each `one` slot at each start. A second would void the first."""

    def __init__(self) -> None:
        # Hashes, since an import may have a million rows.
        self._values: dict[int, int] = {}

    def add(self, claim: Claim) -> None:
        if claim.cardinality != "one":
            return
        value = hash(canonical(claim.assertion.value))
        if self._values.setdefault(hash((claim.slot, start_of(claim.valid_from))), value) != value:
            raise ValidationError(
                f"{claim.slot.predicate!r} has one value at a time, and another with the same "
                "start comes before this one; give each its own valid_from, or declare that the "
                "predicate has many values",
                field="value",
            )
