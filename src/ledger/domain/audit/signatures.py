"""The event that hands a log from one signing key to the next."""

from ledger.domain.core.events import Event
from ledger.wire.audit import FORMAT


class LogKeyChanged(Event, kw_only=True):
    """The event that hands a log to a new signing key.

    `old` and `new` are verifier keys. `signature` is the old key's, if that still existed.
    """

    TYPE = "log.key_changed"
    STARTS_RECORD = True

    old: str
    new: str
    signature: str | None = None


def handover(origin: str, position: int, new: str) -> bytes:
    """What the old key signs."""
    return f"{FORMAT} key\n{origin}\n{position}\n{new}\n".encode()
