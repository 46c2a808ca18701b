"""Work that a fork waits for, because a child could not use its copy of it half done.

A child has the parent's memory but only one of its threads, so a lock that another thread held
stays held for good. That goes for Python's lock on a module that is being imported, too.
"""

# These take locks before a fork, which the work waited for may need. Later hooks run first.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from weakref import WeakSet

WAIT_SECONDS = 10.0
_POLL_SECONDS = 0.001
_GIVE_WAY_SECONDS = 0.05


class ForkGuard:
    """Holds forks off, each for at most `WAIT_SECONDS`, until it is released or collected."""

    def __init__(self) -> None:
        # Not for long: the work that the fork waits for may be waiting for this.
        deadline = time.monotonic() + _GIVE_WAY_SECONDS
        while _waiting and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        with _forking:
            _holds.add(self)

    def release(self) -> None:
        _holds.discard(self)


_holds: WeakSet[ForkGuard] = WeakSet()
_waiting: list[None] = []
_forking = RLock()
_reminders: list[Callable[[], None]] = []


@contextmanager
def held_off() -> Iterator[None]:
    hold = ForkGuard()
    try:
        yield
    finally:
        hold.release()


def is_waiting() -> bool:
    return bool(_waiting)


def while_waiting(let_go: Callable[[], None]) -> None:
    """Have each fork call this until it can go ahead, to release holds that no thread is using."""
    _reminders.append(let_go)


def _before() -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    _waiting.append(None)
    _forking.acquire()
    while _holds and time.monotonic() < deadline:
        _forking.release()
        try:
            for let_go in _reminders:
                let_go()
            time.sleep(_POLL_SECONDS)
        finally:
            _forking.acquire()


def _in_parent() -> None:
    _waiting.pop()
    _forking.release()


def _in_child() -> None:
    global _forking
    _forking = RLock()
    _waiting.clear()
    _holds.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)
