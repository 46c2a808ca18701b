"""Sends one webhook the messages that wait for it."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import aclosing
from functools import partial
from typing import TypeVar

from ledger.domain.webhooks import addresses, messages
from ledger.domain.webhooks.messages import Message
from ledger.outgoing import NoReplyError, retry_after
from ledger.service.engine.ledger import Ledger
from ledger.service.process import faults
from ledger.service.webhooks import backlog
from ledger.service.webhooks.backlog import Failure, Page
from ledger.service.webhooks.receivers import Receiver
from ledger.store.tables.webhooks import Due

T = TypeVar("T")

_NOTE_EVERY_SECONDS = 1
_TURN_SECONDS = 30
_AFTER_FAULT_SECONDS = 5


class Delivery:
    """One webhook's turn. It uses the database from `thread`, so that the loop never waits."""

    def __init__(self, ledger: Ledger, which: Due, thread: Executor) -> None:
        self._ledger = ledger
        self._which = which
        self._thread = thread

    async def run(self) -> None:
        try:
            await self._catch_up()
        except Exception as error:
            faults.report(error, job="webhooks")
            await asyncio.sleep(_AFTER_FAULT_SECONDS)

    async def _catch_up(self) -> None:
        ledger, turn_ends = self._ledger, time.monotonic() + _TURN_SECONDS
        next_page = partial(backlog.next_page, ledger, self._which)
        if (page := await self._in_thread(next_page)) is None:
            return
        allowed = addresses.allowed_hosts(ledger.settings.webhook_allowed_hosts)
        async with aclosing(Receiver(page.webhook.url, allowed)) as receiver:
            while page is not None:
                position, failure = await self._send_page(receiver, page)
                note = partial(backlog.note, ledger, self._which, page, position, failure)
                is_noted = await self._in_thread(note)
                if failure or not is_noted or position == page.head or time.monotonic() > turn_ends:
                    return
                page = await self._in_thread(next_page)

    async def _send_page(self, receiver: Receiver, page: Page) -> tuple[int, Failure | None]:
        """How far it came. It stops early, so that it soon learns of a deletion or an erasure."""
        stop_at = time.monotonic() + _NOTE_EVERY_SECONDS
        for position, own in page.messages.items():
            for message in own:
                if failure := await self._send(receiver, page.webhook.secret, message):
                    return position - 1, failure
            if time.monotonic() > stop_at:
                return position, None
        return page.read_to, None

    async def _send(self, receiver: Receiver, secret: bytes, message: Message) -> Failure | None:
        # The receiver compares the time with its own clock, so it is the system's.
        headers = messages.headers_of(message, secret, int(time.time()))
        try:
            reply = await receiver.post(headers, message.body)
        except NoReplyError as error:
            return Failure(str(error))
        if reply.is_success:
            return None
        status = reply.status_code
        hint = ", and redirects are not followed" if reply.is_redirect else ""
        error_text = f"the receiver answered {status}{hint}"
        return Failure(error_text, retry_after(reply), is_final=status == messages.GONE)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
