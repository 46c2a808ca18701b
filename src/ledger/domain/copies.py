"""The limit on text that a request sends once, and that the ledger keeps many times."""

from ledger.wire.codec import encode
from ledger.wire.errors import ValidationError


def check_copies(field: str, value: object, copies: int, of: str, limit_bytes: int) -> None:
    """Each copy counts towards the request limit, as if it had been sent."""
    if copies > 1 and len(encode(value)) * copies > limit_bytes:
        cause = f"is kept with each {of}, and the copies pass the limit of {limit_bytes} bytes"
        raise ValidationError(cause, field=field)
