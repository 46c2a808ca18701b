"""Throttles work that runs behind the writes: while there are requests, it rests between steps."""

import time
from collections.abc import Callable

from ledger.service.engine.ledger import Ledger

BUSY_SECONDS = 0.25
"""For this long after a request, more are expected."""

_BUSY_SHARE_OF_TIME = 0.03
_LONGEST_REST_SECONDS = 3
_LOOK_AGAIN_SECONDS = 0.05


def share_beside_requests(ledger: Ledger) -> float:
    """The share of time for work that no request waits for. Under load, it all but stops."""
    return _BUSY_SHARE_OF_TIME if ledger.seconds_since_request() < BUSY_SECONDS else 1


def rest_after(started: float, share_of_time: Callable[[], float]) -> None:
    """Rest until the step begun at `started`, by `time.monotonic`, has taken only its share.

    The share is asked for again meanwhile, so the rest ends soon after the requests do.
    """
    ended = time.monotonic()
    while True:
        rest = min((ended - started) * (1 / share_of_time() - 1), _LONGEST_REST_SECONDS)
        left = ended + rest - time.monotonic()
        if left <= 0:
            return
        time.sleep(min(left, _LOOK_AGAIN_SECONDS))
