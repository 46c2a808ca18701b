"""When to try again."""

import random
from dataclasses import dataclass, fields
from typing import TypedDict

from ledger.client.errors import ArgumentError
from ledger.wire.errors import LedgerError, ValidationError

_PATIENCE_SECONDS = 60

# Not the global one: a host that seeds it would have all its workers retry in step.
_chance = random.SystemRandom()


class RetryOptions(TypedDict, total=False):
    max_retries: int
    base_delay_ms: float
    max_delay_ms: float


@dataclass(frozen=True)
class Retry:
    """How often a failed call is tried again, and after how long.

    The delay doubles from `base_delay_ms` up to `max_delay_ms`, less a random part of half.
    """

    max_retries: int = 3
    base_delay_ms: float = 500
    max_delay_ms: float = 10_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int | float) or not value >= 0:
                raise ValidationError("must be a number, and at least 0", field=f"retry.{name}")


def retry_of(given: Retry | RetryOptions | None) -> Retry:
    if isinstance(given, Retry):
        return given
    known = [field.name for field in fields(Retry)]
    if not isinstance(given, dict | None) or set(given or ()) - set(known):
        raise ArgumentError(f"expected a Retry, or a dict of {', '.join(known)}", field="retry")
    return Retry(**(given or {}))


def seconds_to_wait(retry: Retry, error: LedgerError, retries_made: int) -> float | None:
    """None to give up. A `Retry-After` is never cut short; a long one is left to the caller."""
    asked, longest = error.retry_after or 0.0, retry.max_delay_ms / 1000
    if not error.retryable or retries_made >= retry.max_retries:
        return None
    if asked > max(longest, _PATIENCE_SECONDS):
        return None
    delay = min(retry.base_delay_ms / 1000 * 2.0 ** min(retries_made, 64), longest)
    return max(asked, delay / 2) + _chance.uniform(0, delay / 2)
