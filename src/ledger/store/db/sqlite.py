"""SQLite: the embedded default."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import dialect as sqlite_dialect

from ledger.store.db import forks
from ledger.store.db.damage import DamageMonitor
from ledger.store.db.database import Connection, Database, Pool, Probe, read_revision
from ledger.store.db.sql import Row
from ledger.store.db.sqlite_handles import Handle
from ledger.store.db.sqlite_statements import binary, insert_sql, nullable_from_last, probe_sql
from ledger.wire.codec import encode
from ledger.wire.errors import UnavailableError

_ROWS_PER_STATEMENT = 64
_POLL_SECONDS = 0.001
_SCRUB_WAIT_SECONDS = 2
_CACHE_BYTES = 32 * 1024 * 1024
_FULL_FSYNC = "fullfsync = ON"  # On macOS, a plain fsync leaves the data in the drive's cache.
_WRITER_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    _FULL_FSYNC,
    f"cache_size = -{_CACHE_BYTES // 1024}",
    "journal_size_limit = 67108864",
    "secure_delete = FAST",  # Builds differ in their default. Erasure relies on `scrub` alone.
)
_PASSING_FAULTS = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
}


class SqliteConnection(Connection):
    dialect = sqlite_dialect(paramstyle="named")
    _compiled = WeakKeyDictionary()  # noqa: RUF012 - one cache for all connections

    def __init__(self, path: Path | str, wait_seconds: float = 0) -> None:
        """An empty path gives a private database that leaves nothing behind."""
        self.is_durable = True
        self.raw = Handle(path, wait_seconds)

    def execute(self, sql: str, parameters: dict[str, Any] | Sequence[Any] = ()) -> list[Row]:
        if isinstance(parameters, dict):
            for name, value in parameters.items():
                if type(value) is list:
                    parameters[name] = encode(value).decode()
        return self.raw.execute(sql, parameters).fetchall()

    def insert(self, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
        # Many rows a statement: executemany would let go of the GIL, and wait for it, per row.
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            chunk = rows[start : start + _ROWS_PER_STATEMENT]
            values, width, unset = list(chain.from_iterable(chunk)), len(chunk[0]), []
            # For None and for bytes, the driver first looks for an adapter, which is slow.
            for place in binary(table):
                with suppress(TypeError):  # Some are null.
                    values[place::width] = map(bytearray, values[place::width])
            for place in nullable_from_last(table):
                if values[place] is None and values[place::width].count(None) == len(chunk):
                    del values[place::width]
                    width -= 1
                    unset.append(place)
            self.raw.execute(insert_sql(table, len(chunk), *unset), values)

    def probe(self, probe: Probe, keys: Sequence[Row]) -> list[Row]:
        found: list[Row] = []
        for start in range(0, len(keys), _ROWS_PER_STATEMENT):
            chunk = keys[start : start + _ROWS_PER_STATEMENT]
            # Filled up with keys of no tenant, so that a few statements serve every length.
            length = 1 << (len(chunk) - 1).bit_length()
            values = list(chain.from_iterable(chunk))
            values += [-1] * (len(probe.comparisons) * (length - len(chunk)))
            found += self.execute(probe_sql(probe, length), values)
        return found

    def close(self) -> None:
        self.raw.close()

    def _execute_many(self, sql: str, parameters: Sequence[Any]) -> None:
        self.raw.executemany(sql, parameters)


class Sqlite(Database):
    def __init__(self, path: Path, pool_size: int, wait_seconds: float) -> None:
        self.path = path
        self._wait_seconds = wait_seconds
        self._readers = Pool(self._connect_reader, pool_size, wait_seconds)
        self._probes = Pool(self._connect_reader, 1, wait_seconds)
        self._writers = Pool(self._connect_writer, 1, wait_seconds)
        self._locks = Pool(self._connect_lock, 1, wait_seconds)
        _databases[self] = None
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing a second handle on the file would drop this process's locks on it.
            if is_new := not path.exists():
                path.touch(mode=0o600)
        except OSError as error:
            raise UnavailableError(f"cannot create {path}: {error.strerror}") from None
        self._watch = DamageMonitor(path, wait_seconds)
        if is_new:
            with self._faults():  # Its first page, since a file that stays empty counts as damaged.
                self._connect_writer().close()

    def read(self) -> AbstractContextManager[Connection]:
        return self._snapshot(self._readers)

    def read_promptly(self) -> AbstractContextManager[Connection]:
        return self._snapshot(self._probes)

    @contextmanager
    def _snapshot(self, pool: Pool[SqliteConnection]) -> Iterator[Connection]:
        with self._faults(), pool.lend(_is_idle) as connection:
            connection.raw.execute("BEGIN")
            try:
                yield connection
            finally:
                connection.raw.rollback()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        with self._faults(), self._writers.lend(_is_idle) as connection, self._alone():
            self._watch.glance()
            if connection.is_durable != durable:
                connection.raw.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                connection.is_durable = durable
            self._in_turn(connection, "BEGIN IMMEDIATE")
            with _giving_back_space(connection):
                try:
                    yield connection
                    connection.raw.commit()
                finally:
                    connection.raw.rollback()

    def check(self, *, whole: bool) -> None:
        with self._faults():
            self._watch.check(whole=whole)

    def revision(self) -> str | None:
        with self.read() as connection:
            names = {row[0] for row in connection.execute("SELECT name FROM sqlite_master")}
            return read_revision(connection, lambda table: table in names)

    @contextmanager
    def migration(self) -> Iterator[sa.Connection]:
        with self._faults(), closing(self._connect_writer()) as connection, self._alone():
            engine = sa.create_engine(
                "sqlite://", creator=lambda: connection.raw, poolclass=sa.NullPool
            )
            with engine.begin() as transaction:
                self._in_turn(connection, "BEGIN IMMEDIATE")
                yield transaction

    def scrub(self) -> bool:
        """Rewrite the file and empty the WAL.

        `secure_delete` is not enough: when SQLite moves rows between pages, it leaves copies in
        the unused part of the old page.
        """
        try:
            with self._faults(), self._writers.lend(_is_idle) as connection:
                # Under a long reader, each rewrite would add a copy of the database to the WAL.
                if not self._empty_wal(connection) or not self._has_room_to_rewrite(connection):
                    return False
                with self._alone(), _giving_back_space(connection):
                    self._in_turn(connection, "VACUUM")
                return self._empty_wal(connection)
        except UnavailableError:
            return False

    def close(self) -> None:
        self._readers.close()
        self._probes.close()
        self._writers.close()
        self._locks.close()

    def _connect_reader(self) -> SqliteConnection:
        # Whichever connection closes last makes a checkpoint.
        return self._connect(self.path, [_FULL_FSYNC], self._wait_seconds)

    def _connect_writer(self) -> SqliteConnection:
        return self._connect(self.path, _WRITER_PRAGMAS)

    def _connect_lock(self) -> SqliteConnection:
        path = Path(f"{self.path.resolve()}-lock")
        # As SQLite does for the WAL: whoever may write the database may write this.
        with suppress(OSError):
            database = self.path.stat()
            path.touch(mode=0o600, exist_ok=False)
            path.chmod(database.st_mode & 0o666)
            if hasattr(os, "chown"):
                os.chown(path, database.st_uid if os.geteuid() == 0 else -1, database.st_gid)
        return self._connect(path, ["journal_mode = MEMORY"])

    def _connect(
        self, path: Path, pragmas: Sequence[str], wait_seconds: float = 0
    ) -> SqliteConnection:
        connection = SqliteConnection(path, wait_seconds)
        try:
            for pragma in pragmas:
                self._in_turn(connection, f"PRAGMA {pragma}")
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Keep other processes from writing and from checkpointing, which a commit may end with.

        SQLite's own lock lets the two overlap, and in most versions up to 3.51.2 that can corrupt
        the file: https://sqlite.org/wal.html#walresetbug. This lock is that of an empty database,
        so it works wherever SQLite does.
        """
        with self._locks.lend(_is_idle) as lock:
            self._in_turn(lock, "BEGIN IMMEDIATE")
            try:
                yield
            finally:
                lock.raw.rollback()

    def _has_room_to_rewrite(self, connection: SqliteConnection) -> bool:
        """One copy goes to the WAL, and one to a temporary file, as far as the cache overflows."""
        [(used_bytes,)] = connection.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        needed: int = used_bytes + max(used_bytes - _CACHE_BYTES, 0)
        return shutil.disk_usage(self.path.resolve().parent).free > needed

    def _empty_wal(self, connection: SqliteConnection) -> bool:
        deadline = time.monotonic() + _SCRUB_WAIT_SECONDS
        while True:
            with self._alone():
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                    return True
            if time.monotonic() > deadline:
                return False
            time.sleep(10 * _POLL_SECONDS)

    def _in_turn(self, connection: SqliteConnection, sql: str) -> None:
        """Wait for other processes. SQLite's own wait backs off so far that a busy one wins."""
        deadline = time.monotonic() + self._wait_seconds
        while True:
            try:
                connection.raw.execute(sql).fetchall()
                return
            except sqlite3.OperationalError as error:
                busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise
            time.sleep(_POLL_SECONDS)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            self._watch.notice(error)
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING_FAULTS:
                raise UnavailableError(f"SQLite cannot go on: {error}") from error
            raise


@contextmanager
def _giving_back_space(connection: SqliteConnection) -> Iterator[None]:
    """A write that runs out of room is rolled back, but the WAL would keep all that it took."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        raise


def _is_idle(connection: SqliteConnection) -> bool:
    return not (connection.raw.in_transaction or forks.is_waiting())


def _close_idle() -> None:
    for reference in _databases.keyrefs():  # A copy, since other threads may add to it.
        if (database := reference()) is not None:
            database.close()


_databases: WeakKeyDictionary[Sqlite, None] = WeakKeyDictionary()
forks.while_waiting(_close_idle)
