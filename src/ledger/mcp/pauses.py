"""Pauses that outlast a connection, so that the caller's next one starts with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.domain.knowledge.capture import Chats
from ledger.hook.pauses import Pauses
from ledger.mcp.locker_files import FileLocker
from ledger.mcp.sessions import Session
from ledger.service.access.mcp_sessions import LIFE
from ledger.wire.codec import decode, encode

NONE = encode(Chats())
"""What a locker of pauses holds at first."""


class PauseLocker(FileLocker):
    """A caller's pauses over stdio. The hook cannot open its file, so it is told of each change."""

    def __init__(self, home: Path, caller: str) -> None:
        super().__init__(home / "pauses", caller, NONE)
        self._of_hook = Pauses(home)

    @contextmanager
    def changing(self) -> Iterator[bytearray]:
        with super().changing() as stored:
            before = decode(Chats, bytes(stored)).pauses
            yield stored
            after = decode(Chats, bytes(stored)).pauses
            for digest, ends_at in after.items() - before.items():
                self._of_hook.begin(digest, ends_at)
            for digest in before.keys() - after.keys():
                self._of_hook.end(digest)


def inherit(connection: Session) -> None:
    """Start a connection with the pauses that the caller's earlier ones left."""
    earlier = decode(Chats, connection.lasting_pauses.read())
    if earlier.pauses.keys() <= connection.state.pauses.keys():
        return
    with connection.changing() as state:
        for digest, ends_at in earlier.pauses.items():
            state.begin_pause(digest, ends_at, is_claimed=digest not in earlier.unclaimed)
        if state.has_unclaimed_pause(connection.clock()):
            state.capture = connection.first_capture()


def begin(connection: Session, digest: str, *, is_claimed: bool) -> None:
    ends_at = connection.clock() + LIFE
    with connection.changing() as state:
        state.begin_pause(digest, ends_at, is_claimed=is_claimed)
    with _lasting(connection) as lasting:
        lasting.begin_pause(digest, ends_at, is_claimed=is_claimed)


def end(connection: Session, digest: str) -> None:
    with connection.changing() as state:
        ended = state.resume(digest)
    with _lasting(connection) as lasting:
        for paused in ended:
            lasting.end_pause(paused)


@contextmanager
def _lasting(connection: Session) -> Iterator[Chats]:
    with connection.lasting_pauses.changing() as stored:
        chats = decode(Chats, bytes(stored))
        yield chats
        stored[:] = encode(chats)
