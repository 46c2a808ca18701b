"""The outbox, which keeps turns on disk until the ledger has them, and sends them in order.

Any number of senders may work at once: each sends a file only after those before it have arrived,
and a delivery that is sent twice is stored once. It needs no event loop.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from ledger.client.channels import Channel, Steps
from ledger.client.deliveries import Delivery, clock_offset, deliver, was_erased
from ledger.client.outbox_folder import OutboxFolder, default_home, queue_in, queue_of
from ledger.wire.errors import ErasedError, LedgerError
from ledger.wire.memories import Memory

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 5.0
FAILING_SECONDS = 600
"""After the ledger has answered a delivery with 500 for this long, later ones may pass it."""

_ABOUT_THE_DELIVERY = (400, 403, 409, 413, 422)
# A proxy answers so while it has no ledger behind it.
_ABOUT_THE_WAY = (404, 408)

_log = logging.getLogger("ledger")
_senders: dict[Path, Callable[[], bool]] = {}
"""For each folder, whether this process still has a sender at work in the background."""


class Outbox:
    """That of one link's ledger and credential. It is cheap to make, and its state is on disk."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._folder = OutboxFolder((channel.home or default_home()) / "outbox" / channel.identity)

    def post(self, delivery: Delivery) -> "Posting":
        """Write it down before it is sent, so that no crash or cancellation can lose it."""
        return Posting(self, self._folder, delivery)

    def keep(self, delivery: Delivery) -> str:
        """Write it down for another process to send. Gives its file's name, or raises `OSError`."""
        name = self._folder.put(delivery)
        self._folder.sync(name)
        return name

    def refused(self) -> list[Path]:
        """The files that were set aside, because the ledger would not take them."""
        return [self._folder.path / name for name in self._folder.refused()]

    def has_waiting(self, user_id: str | None) -> bool:
        return bool(self._folder.waiting(queue_of(user_id)))

    def waiting(self, user_id: str | None) -> list[Delivery]:
        """Oldest first."""
        names = self._folder.waiting(queue_of(user_id))
        return [delivery for name in names if (delivery := self._read(name))]

    def flush(self, user_id: str | None, before: str | None = None) -> Steps[None]:
        """Send all that waits for this user, or all before one file. Raises what stops it."""
        names = self._folder.waiting(queue_of(user_id))
        names = [name for name in names if before is None or name < before]
        offset = yield from self._drop_erased_items(names)
        yield from self._send_all(names, offset)

    def send(self, delivery: Delivery, name: str | None) -> Steps[list[Memory]]:
        """Send a new delivery after its user's earlier ones. `name` is its file, if it has one."""
        names = self._folder.waiting(queue_of(delivery.user_id))
        earlier = [other for other in names if name is None or other < name]
        offset = (yield from clock_offset(self._channel, delivery.scope)) if earlier else None
        yield from self._send_all(earlier, offset)
        try:
            return (yield from deliver(self._channel, delivery, offset))
        except ErasedError:
            return []

    def drain_in_background(self) -> None:
        """Go on sending until nothing waits or the link is closed. It never delays an exit."""
        is_at_work = _senders.get(self._folder.path)
        if (is_at_work and is_at_work()) or not self._folder.waiting():
            return
        if self._channel.serves_threads:
            thread = Thread(target=self._drain, name="ledger-outbox", daemon=True)
            with suppress(RuntimeError):  # The interpreter is exiting. The files stay.
                thread.start()
            _senders[self._folder.path] = lambda: thread.is_alive() and not self._channel.closed
        else:
            import asyncio

            with suppress(RuntimeError):  # There is no loop yet. A later call has one.
                task = asyncio.get_running_loop().create_task(self._drain_async())
                _senders[self._folder.path] = lambda: not (task.done() or self._channel.closed)

    def _drain(self) -> None:
        try:
            self._channel.run(self._rounds())
        except Exception:
            # The link was closed, or its custom transport works only in an event loop.
            _log.debug("The outbox cannot be sent from a thread", exc_info=True)
            self._channel.serves_threads = False

    async def _drain_async(self) -> None:
        with suppress(RuntimeError):  # The link was closed.
            await self._channel.run_async(self._rounds())

    def _rounds(self) -> Steps[None]:
        """A file that is younger than one pause is left to the call that wrote it."""
        pause, seen = FIRST_PAUSE_SECONDS, self._folder.waiting()
        while seen and not self._channel.closed:
            yield pause
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
            queues: dict[str, list[str]] = {}
            for name in seen:
                queues.setdefault(queue_in(name), []).append(name)
            for names in queues.values():
                try:
                    yield from self._send_all(names)
                except LedgerError as error:
                    _log.debug("Turns still wait in %s: %s", self._folder.path, error)
                    if error.status in (0, 401, 429, 503):  # Other users would fare no better.
                        break
            if not (seen := self._folder.waiting()):
                # From here on, a new file starts a new sender. One more look covers those before.
                _senders.pop(self._folder.path, None)
                seen = self._folder.waiting()

    def _drop_erased_items(self, names: list[str]) -> Steps[int | None]:
        """A session's history shows the items that wait. Gives the `clock_offset`, if it asked."""
        offset, standing_threads = None, set()
        for name in names:
            delivery = self._read(name)
            if delivery is None or not delivery.items or delivery.thread in standing_threads:
                continue
            if offset is None:
                offset = yield from clock_offset(self._channel, delivery.scope)
            if (yield from was_erased(self._channel, delivery, offset)):
                self._folder.remove(name)
            else:
                standing_threads.add(delivery.thread)
        return offset

    def _send_all(self, names: list[str], offset: int | None = None) -> Steps[None]:
        for name in names:
            if (delivery := self._read(name)) is None:
                continue
            if offset is None:
                offset = yield from clock_offset(self._channel, delivery.scope)
            try:
                yield from deliver(self._channel, delivery, offset)
            except ErasedError:
                pass
            except LedgerError as error:
                if error.status in _ABOUT_THE_DELIVERY:
                    self._set_aside(name, error)
                elif error.status != 500 or self._folder.failing_seconds(name) < FAILING_SECONDS:
                    raise
                continue
            self._folder.remove(name)

    def _read(self, name: str) -> Delivery | None:
        try:
            return self._folder.read(name)
        except ValueError as error:
            self._set_aside(name, error)
            return None

    def _set_aside(self, name: str, why: Exception) -> None:
        path = self._folder.set_aside(name)
        _log.error("A turn that waited cannot be stored, and is set aside in %s: %s", path, why)


class Posting:
    """A new delivery on its way. Run its `steps` within `with posting:`, for as long as you like.

    The block ends without an error if the delivery has arrived or waits on disk. A `LedgerError`
    that does leave the block means that nothing keeps it.
    """

    def __init__(self, outbox: Outbox, folder: OutboxFolder, delivery: Delivery) -> None:
        self._outbox, self._folder, self._delivery = outbox, folder, delivery
        self._name: str | None = None
        self._obstacle: OSError | None = None
        try:
            self._name = folder.put(delivery)
        except OSError as error:
            self._obstacle = error

    @property
    def is_kept(self) -> bool:
        return self._name is not None

    def steps(self) -> Steps[list[Memory]]:
        return self._outbox.send(self._delivery, self._name)

    def withdraw(self) -> None:
        """Its caller wants the error instead."""
        if self._name is not None:
            self._folder.remove(self._name)
            self._name = None

    def __enter__(self) -> "Posting":
        return self

    def __exit__(self, _kind: Any, error: BaseException | None, _trace: Any) -> bool:
        if error is None or (isinstance(error, LedgerError) and not _may_pass(error)):
            self.withdraw()
        if self._name is not None:
            try:
                self._folder.sync(self._name)
            except OSError as obstacle:
                self._obstacle = obstacle
                self.withdraw()
        self._outbox.drain_in_background()
        if self._name is not None:
            _log.warning("A turn waits in %s: %r", self._folder.path, error)
        if not isinstance(error, LedgerError):
            return False
        if self._obstacle is not None and _may_pass(error):
            error.cause += f"; and the turn cannot wait in {self._folder.path}: {self._obstacle}"
        return self._name is not None


def _may_pass(error: LedgerError) -> bool:
    return error.retryable or error.status in _ABOUT_THE_WAY
