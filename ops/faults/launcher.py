"""Starts the ledger's processes, with a clock that can be stepped and a fuse that kills them.

They are forked from one process that has imported the product, so that a restart is cheap.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from ledger import server
from ledger.cli.main import ledger as command_line
from ledger.service.engine.ledger import Ledger, wall_clock
from ledger.store.db.postgres import Postgres, PostgresConnection
from ledger.store.db.sqlite import Sqlite, SqliteConnection
from ops.faults.bugs import BUGS

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__])


class Child:
    """A process in a group of its own, whose output is added to `log`."""

    def __init__(self, env: Mapping[str, str], log: Path, work: Callable[[], None]) -> None:
        self._process = _FORKS.Process(target=_enter, args=(dict(env), log, work))
        self._process.start()
        self.pid: int = self._process.pid

    def wait(self, seconds: float = 600) -> int | None:
        self._process.join(seconds)
        return self._process.exitcode

    def terminate(self) -> None:
        self._process.terminate()

    def kill_alone(self) -> None:
        """Without the processes that it started."""
        self._process.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()


def serve(port: int) -> None:
    server.serve("127.0.0.1", port, 1, f"{__name__}:create_worker")


def create_worker() -> Any:
    """The clock is a microsecond behind for each byte of a file, which is sparse."""
    behind = Path(os.environ["FAULTS_CLOCK"])
    server.Ledger = partial(Ledger, clock=lambda: wall_clock() - behind.stat().st_size)
    if bug := os.environ.get("FAULTS_BUG"):
        BUGS[bug]()
    return server.create_worker()


def command(arguments: Sequence[str], fuse: int | None) -> None:
    """Run `ledger`. With a fuse, SIGKILL comes after that many statements and commits.

    They are counted from the start of its first write.
    """
    if fuse is not None:
        _light(fuse)
    command_line(arguments, prog_name="ledger")


def _light(fuse: int) -> None:
    steps, writing = count(1), False

    def burn() -> None:
        if writing and next(steps) == fuse:
            os.kill(os.getpid(), signal.SIGKILL)

    def statement(run: Callable[..., Any]) -> Callable[..., Any]:
        def counted(*arguments: Any) -> Any:
            result = run(*arguments)
            burn()
            return result

        return counted

    def transaction(write: Callable[..., Any]) -> Callable[..., Any]:
        @contextmanager
        def counted(*arguments: Any, **options: Any) -> Iterator[Any]:
            nonlocal writing
            writing = True
            with write(*arguments, **options) as connection:
                yield connection
            burn()

        return counted

    for database, connection in ((Sqlite, SqliteConnection), (Postgres, PostgresConnection)):
        database.write = transaction(database.write)
        database.write_promptly = transaction(database.write_promptly)
        connection.execute = statement(connection.execute)
        connection.insert = statement(connection.insert)


def _enter(env: dict[str, str], log: Path, work: Callable[[], None]) -> None:
    os.setpgid(0, 0)
    multiprocessing.set_start_method("fork", force=True)  # Else a worker imports all again.
    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    work()
