"""A throwaway PostgreSQL server on loopback, for tests and benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

_UNPRIVILEGED = "nobody"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def find_programs() -> Path | None:
    """The folder of `initdb`: `LEDGER_TEST_POSTGRES_BIN`, else the PATH's, else Debian's."""
    if named := os.environ.get("LEDGER_TEST_POSTGRES_BIN"):
        return Path(named)
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return debian[-1].parent if debian else None


class Server:
    """Without `durable`, commits do not wait for the disk."""

    def __init__(self, programs: Path, *, durable: bool, parent: Path | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="ledger-postgres-", dir=parent))
        self.port = free_port()
        self.url = f"postgresql://ledger@127.0.0.1:{self.port}/postgres"
        self._programs = programs
        self._options = (
            f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' "
            f"-c fsync={'on' if durable else 'off'}"
        )
        # PostgreSQL refuses to run as root.
        self._user = _UNPRIVILEGED if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self.run("initdb", "-D", "data", "-U", "ledger", "-A", "trust", "-E", "UTF8", "--no-sync")

    def start(self) -> None:
        self.run("pg_ctl", "-D", "data", "-l", "log", "-o", self._options, "-w", "start")

    def stop(self, mode: str = "fast") -> None:
        self.run("pg_ctl", "-D", "data", "-m", mode, "-w", "stop")

    def run(self, program: str, *arguments: str) -> str:
        done = subprocess.run(
            [self._programs / program, *arguments],
            cwd=self.folder,
            user=self._user,
            env={"PATH": os.environ["PATH"], "LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")
        return done.stdout


@contextmanager
def running(programs: Path, *, durable: bool = False) -> Iterator[Server]:
    server = Server(programs, durable=durable)
    server.start()
    try:
        yield server
    finally:
        server.stop("immediate")
        shutil.rmtree(server.folder)


@contextmanager
def new_database(server_url: str) -> Iterator[str]:
    """An empty database on that server, which is dropped afterwards."""
    name = f"ledger_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def new_schema(database_url: str) -> Iterator[str]:
    """As `new_database`, within one: on Citus, another database would be another cluster."""
    name = f"ledger_{secrets.token_hex(6)}"
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {name}")
    try:
        joint = "&" if "?" in database_url else "?"
        yield f"{database_url}{joint}options=-csearch_path%3D{name},public"
    finally:
        with psycopg.connect(database_url, autocommit=True) as connection:
            connection.execute(f"DROP SCHEMA {name} CASCADE")
