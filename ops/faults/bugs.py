"""Bugs to plant in the ledger's processes, to show that the harness can fail."""

import asyncio
import sqlite3
import time
from functools import partial
from typing import Any

from ledger.api import requests
from ledger.store.db import damage, postgres, sqlite
from ledger.store.running.writer import Writer

_SLOW_COMMIT_SECONDS = 0.2


def reply_before_commit() -> None:
    commit_async = Writer.commit_async

    async def hasty(writer: Writer, command: Any) -> Any:
        loop, decide = asyncio.get_running_loop(), command.run
        decided = loop.create_future()

        def run(appender: Any) -> Any:
            reply = decide(appender)
            loop.call_soon_threadsafe(lambda: decided.done() or decided.set_result(reply))
            time.sleep(_SLOW_COMMIT_SECONDS)
            return reply

        command.run = run
        committed = commit_async(writer, command)
        await asyncio.wait([decided, committed], return_when=asyncio.FIRST_COMPLETED)
        return (decided if decided.done() else committed).result()

    Writer.commit_async = hasty


def ignore_idempotency_keys() -> None:
    requests._idempotency_key = lambda _ledger, _headers: None


def fork_with_open_files() -> None:
    plain = partial(sqlite3.connect, isolation_level=None, check_same_thread=False)
    sqlite.Handle = damage.Handle = plain


def trust_synchronous_commit() -> None:
    postgres._DURABLE = "SELECT 1"


BUGS = {
    "reply-before-commit": reply_before_commit,
    "ignore-idempotency-keys": ignore_idempotency_keys,
    "fork-with-open-files": fork_with_open_files,
    "trust-synchronous-commit": trust_synchronous_commit,
}
