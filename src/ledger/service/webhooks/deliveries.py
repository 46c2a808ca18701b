"""The job that sends webhooks their messages.

Its lease keeps it to one process. Each webhook that is behind gets a task on the job's own event
loop, so a slow receiver holds up no other, and stopping does not wait for one.
"""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ledger.service.engine.ledger import Ledger
from ledger.service.webhooks import backlog
from ledger.store.tables.webhooks import Due

_MOST_AT_ONCE = 200
_LOOK_AGAIN_SECONDS = 0.25


def deliver(ledger: Ledger) -> Iterator[None]:
    """Runs until no webhook is due."""
    from ledger.service.webhooks.delivery import Delivery  # It loads httpx.

    running: dict[Due, asyncio.Task[None]] = {}
    with ThreadPoolExecutor(1, "ledger-webhooks") as thread, asyncio.Runner() as runner:
        loop = runner.get_loop()
        # For looking up names, which can hang.
        loop.set_default_executor(ThreadPoolExecutor(_MOST_AT_ONCE, "ledger-lookup"))
        while True:
            running = {which: task for which, task in running.items() if not task.done()}
            waiting = [which for which in backlog.due(ledger) if which not in running]
            for which in waiting[: _MOST_AT_ONCE - len(running)]:
                running[which] = loop.create_task(Delivery(ledger, which, thread).run())
            if not running:
                return
            runner.run(asyncio.sleep(_LOOK_AGAIN_SECONDS))
            yield
