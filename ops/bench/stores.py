"""Filled stores that a benchmark keeps for its next run, and gives each round a copy of."""

import shutil
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, closing
from hashlib import sha256
from pathlib import Path

import psycopg

from ledger import migrations
from ledger.service.capabilities import CAPABILITIES
from ops import postgres
from ops.bench.stage import Stage

Place = tuple[Path, str | None]
"""A home folder, and the URL of a database unless that is SQLite."""

_DUMP = "postgres.dump"
_FORGET_INDEXES = "DELETE FROM saved_indexes"


def format_name() -> str:
    """It changes when today's code would store the same records in another way."""
    scripts = sorted(Path(migrations.__file__).parent.glob("versions/*.py"))
    versions = [(one.name, one.version) for each in CAPABILITIES for one in each.projections]
    return sha256(repr([[one.read_bytes() for one in scripts], versions]).encode()).hexdigest()[:8]


def kept(stage: Stage, name: str, fill: Callable[[Place], None]) -> Callable[[ExitStack], Place]:
    """Fills the store unless it was kept, and gives what copies it. No search index is kept."""
    folder = stage.keep / f"{name}-{'postgres' if stage.server_url else 'sqlite'}"
    if not folder.exists():
        with ExitStack() as stack:
            fill(place := stage.place(stack))
            _save(*place)
            shutil.copytree(place[0], folder.with_suffix(".part"), dirs_exist_ok=True).rename(
                folder
            )

    def copy(stack: ExitStack) -> Place:
        home, url = stage.place(stack)
        shutil.copytree(folder, home, dirs_exist_ok=True)
        if url is not None:
            _run("pg_restore", "--single-transaction", "--dbname", url, home / _DUMP)
            _run("vacuumdb", "--quiet", "--analyze", url)
        return home, url

    return copy


def _save(home: Path, url: str | None) -> None:
    if url is not None:
        with psycopg.connect(url) as connection:
            connection.execute(_FORGET_INDEXES)
        _run("pg_dump", "--format=custom", "--compress=0", "--file", home / _DUMP, url)
    elif (home / "ledger.db").exists():
        with closing(sqlite3.connect(home / "ledger.db")) as connection, connection:
            connection.execute(_FORGET_INDEXES)


def _run(program: str, *arguments: object) -> None:
    subprocess.run([postgres.find_programs() / program, *arguments], check=True)
