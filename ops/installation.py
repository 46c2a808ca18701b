"""A ledger driven from outside, as an operator would: real commands and real server processes."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import httpx

from ops.postgres import free_port

T = TypeVar("T")


def wait_until(condition: Callable[[], T], what: str, seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return result


class Process:
    """A server that has a process group of its own."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], port: int) -> None:
        self.url = f"http://127.0.0.1:{port}"
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115 - it lives as long as this object
        self.process = subprocess.Popen(
            command, env=env, stdout=self._log, stderr=self._log, start_new_session=True
        )

    @property
    def output(self) -> str:
        self._log.seek(0)
        return self._log.read()

    def wait_until_ready(self) -> None:
        wait_until(self._is_ready, f"the server at {self.url}")

    def stop(self) -> int:
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the server ended:\n{self.output}")
        try:
            return httpx.get(f"{self.url}/ready", trust_env=False, verify=False).is_success
        except httpx.TransportError:
            return False


class Installation:
    """`env` has only the `LEDGER_` variables given here, so the user's own ledger is safe."""

    def __init__(
        self, home: Path, database_url: str | None, program: Sequence[str] | None = None
    ) -> None:
        self.home = home
        self.database_url = database_url
        self.program = list(program or [sys.executable, "-m", "ledger"])
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("LEDGER_")}
        self.env |= {"LEDGER_HOME": str(home), "LEDGER_EMBEDDER": "none"}
        if database_url is not None:
            self.env["LEDGER_DATABASE_URL"] = database_url

    def run(self, *arguments: object, exits: int = 0) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode != exits:
            raise AssertionError(f"exit {done.returncode}:\n{done.stdout}\n{done.stderr}")
        return done

    def key(self, *options: str) -> str:
        return self.run("keys", "create", *(options or ("--role", "admin"))).stdout.strip()

    def start(self, *options: str, port: int | None = None) -> Process:
        port = port or free_port()
        return Process([*self.program, "serve", "--port", str(port), *options], self.env, port)

    @contextmanager
    def serving(self, *options: str) -> Iterator[Process]:
        server = self.start(*options)
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.stop()
