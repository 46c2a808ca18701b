"""Limits on what a request sends once, or not at all, and the ledger keeps many times."""

from ledger.wire.beliefs import Belief
from ledger.wire.codec import encode
from ledger.wire.common import Json
from ledger.wire.errors import ValidationError

_REQUESTS_OF_ROOM = 4


def check_copies(field: str, value: object, copies: int, of: str, limit_bytes: int) -> None:
    """Each copy counts towards the request limit, as if it had been sent."""
    if copies > 1 and len(encode(value)) * copies > limit_bytes:
        cause = f"is kept with each {of}, and the copies pass the limit of {limit_bytes} bytes"
        raise ValidationError(cause, field=field)


class StoredCopies:
    """Counts the stored beliefs that a batch repeats or contradicts, since each is copied."""

    def __init__(self, request_bytes: int) -> None:
        self._limit_bytes = _REQUESTS_OF_ROOM * request_bytes
        self._bytes = 0

    def add(self, copied: Belief | Json) -> None:
        self._bytes += len(encode(copied))
        if self._bytes > self._limit_bytes:
            raise ValidationError(
                "the beliefs that this batch repeats or contradicts pass the limit of "
                f"{self._limit_bytes} bytes; send smaller batches"
            )
