"""PostgreSQL: for production. Nothing outlives a transaction, so poolers work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from ledger.store.db import citus, forks
from ledger.store.db.database import (
    Connection,
    Database,
    LockedError,
    Pool,
    Probe,
    Statement,
    read_revision,
)
from ledger.store.db.postgres_statements import TYPES, copy_sql, each_sql, probe_sql
from ledger.store.db.sql import Row
from ledger.wire.codec import encode
from ledger.wire.errors import ServerError, UnavailableError, ValidationError

_COPY_FROM_ROWS = 4
_PATIENCE_SECONDS = 0.1
_PASSING_FAULTS = (
    psycopg.OperationalError,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.IdleInTransactionSessionTimeout,
)
_MIGRATION_LOCK = 0x6C6564676572
_HAS_TABLE = "SELECT 1 WHERE to_regclass('{}') IS NOT NULL"
# Every other value waits for the disk, and some for a standby too, so those are kept.
_ASK_DURABILITY, _NOT_DURABLE = "SHOW synchronous_commit", "off"
_DURABLE = "SET LOCAL synchronous_commit = on"
_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_CHANGE = "BEGIN ISOLATION LEVEL READ COMMITTED"
_HASTY = "SET LOCAL synchronous_commit = off"

_connections: WeakSet[psycopg.Connection[Any]] = WeakSet()


class PostgresConnection(Connection):
    dialect = PGDialect_psycopg(paramstyle="pyformat")  # type: ignore[no-untyped-call]
    _compiled = WeakKeyDictionary()  # noqa: RUF012 - one cache for all connections

    def __init__(self, options: dict[str, Any]) -> None:
        self.raw = _connect(options, autocommit=True)
        self._cursor = self.raw.cursor()
        self._streams = False
        self._copying: tuple[sa.Table, psycopg.Copy] | None = None
        self._copy = ExitStack()
        # A pooler makes up the process id. Only a server of our own keeps prepared statements.
        if self.execute("SELECT pg_backend_pid()")[0][0] == self.raw.info.backend_pid:
            self.raw.prepare_threshold = 1

    def command(self, sql: str) -> object:
        """Statements without parameters, in one round trip. Gives the last one's value, if any."""
        cursor = self._cursor.execute(sql, prepare=False)
        while cursor.nextset():
            pass
        return None if cursor.rownumber is None else cursor.fetchall()[0][0]

    @contextmanager
    def streaming(self) -> Iterator[None]:
        before, self._streams = self._streams, True
        try:
            with self._copy:
                yield
        finally:
            self._streams, self._copying = before, None

    def execute(self, sql: str, parameters: dict[str, Any] | Sequence[Any] = ()) -> list[Row]:
        self._end_copy()
        cursor = self._cursor.execute(sql, parameters, binary=bool(parameters))
        return [] if cursor.rownumber is None else cursor.fetchall()

    def run_each(
        self, statement: Statement, parameters: Sequence[dict[str, Any]]
    ) -> list[list[Row]]:
        sql, constants = self._compile(statement)
        first = parameters[0]
        varying = {
            name: {type(one[name]) for one in parameters}
            for name, value in first.items()
            if any(one[name] != value for one in parameters)
        }
        if not varying:
            return [self.run(statement, **first)] * len(parameters)
        if any(kinds != {int} and kinds != {str} for kinds in varying.values()):
            return super().run_each(statement, parameters)
        sql = each_sql(sql, tuple((name, TYPES[type(first[name])]) for name in varying))
        each = encode([[one[name] for name in varying] for one in parameters]).decode()
        results: list[list[Row]] = [[] for _ in parameters]
        for row in self.execute(sql, constants | first | {"each": each}):
            results[row[0] - 1].append(row[1:])
        return results

    def insert(self, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
        if len(rows) < _COPY_FROM_ROWS:
            self.execute(self._insert_sql(table, len(rows)), [one for row in rows for one in row])
            return
        with nullcontext() if self._streams else self.streaming():
            if self._copying is None or self._copying[0] is not table:
                self._end_copy()
                sql, types = copy_sql(table)
                self._copying = table, self._copy.enter_context(self._cursor.copy(sql))
                self._copying[1].set_types(types)
            write_row = self._copying[1].write_row
            for row in rows:
                write_row(row)

    def probe(self, probe: Probe, keys: Sequence[Row]) -> list[Row]:
        parameters = {"keys": encode(keys).decode(), "tenant": keys[0][0]}
        one_tenant = all(key[0] == keys[0][0] for key in keys)
        return self.execute(probe_sql(probe, one_tenant), parameters)

    def close(self) -> None:
        self.raw.close()

    def _end_copy(self) -> None:
        if self._copying is not None:
            self._copying = None
            self._copy.close()

    def _execute_many(self, sql: str, parameters: Sequence[Any]) -> None:
        self._end_copy()
        if len(parameters) == 1:
            self._cursor.execute(sql, parameters[0])
        else:
            self._cursor.executemany(sql, parameters)


def _connect(options: dict[str, Any], *, autocommit: bool) -> psycopg.Connection[Any]:
    connection = psycopg.connect(**options, autocommit=autocommit, prepare_threshold=None)
    _connections.add(connection)
    return connection


def _drop_inherited_sockets() -> None:
    """A child's copy would keep a killed parent's session, and so its locks, alive."""
    with Path(os.devnull).open("rb") as nothing:
        for connection in _connections:
            with suppress(psycopg.OperationalError):  # It is closed.
                os.dup2(nothing.fileno(), connection.fileno(), inheritable=False)
    _connections.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited_sockets)


class Postgres(Database):
    has_round_trips = True

    def __init__(
        self, url: str, pool_size: int, wait_seconds: float, statement_seconds: float
    ) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.ProgrammingError:
            # libpq's message would repeat the URL, with its password.
            raise ValidationError("is not a valid URL", field="LEDGER_DATABASE_URL") from None
        self._options: dict[str, Any] = {
            "connect_timeout": 5,
            "application_name": "ledger",
            # By default, a database that has vanished is waited for for hours.
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 4,
            "tcp_user_timeout": 30_000,
            **given,
            "client_encoding": "UTF8",
        }
        self._pool, self._writers, self._probes = (
            Pool(lambda: PostgresConnection(self._options), size, wait_seconds)
            for size in (pool_size, 1, 1)
        )
        # Every statement has an index. Without statistics, as for a new tenant or generation,
        # the planner would think the table small and scan it.
        self._settings = (
            "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; "
            f"SET LOCAL jit = off; SET LOCAL statement_timeout = {_millis(statement_seconds)}"
        )
        self._patient = f"SET LOCAL lock_timeout = {_millis(wait_seconds)}"
        # A process that freezes in a group commit must not keep its heads for good.
        self._prompt = (
            f"SET LOCAL lock_timeout = {_millis(min(wait_seconds, _PATIENCE_SECONDS))}; "
            f"SET LOCAL idle_in_transaction_session_timeout = {_millis(statement_seconds)}"
        )
        self.side_lanes = max(pool_size // 2, 1)

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction(self._pool, _SNAPSHOT, self._patient)

    def read_promptly(self) -> AbstractContextManager[Connection]:
        return self._transaction(self._probes, _SNAPSHOT, self._patient)

    def write(self, *, durable: bool = True) -> AbstractContextManager[Connection]:
        settings = f"{self._patient}; {_ASK_DURABILITY if durable else _HASTY}"
        return self._transaction(self._pool, _CHANGE, settings)

    def write_promptly(self) -> AbstractContextManager[Connection]:
        settings = f"{self._prompt}; {_ASK_DURABILITY}"
        return self._transaction(self._writers, _CHANGE, settings, LockedError)

    def revision(self) -> str | None:
        with self.read() as connection:
            if self.spans_tenants and connection.execute(citus.IS_INSTALLED)[0][0]:
                self.spans_tenants = False
                self._settings = f"SET LOCAL citus.propagate_set_commands = local; {self._settings}"
            return read_revision(
                connection, lambda table: bool(connection.execute(_HAS_TABLE.format(table)))
            )

    @contextmanager
    def migration(self) -> Iterator[sa.Connection]:
        engine = sa.create_engine(
            "postgresql+psycopg://",
            creator=lambda: _connect(self._options, autocommit=False),
            poolclass=sa.NullPool,
        )
        with forks.held_off(), engine.begin() as transaction:
            encoding = transaction.exec_driver_sql("SHOW server_encoding").scalar()
            if encoding != "UTF8":
                raise ValidationError(f"the database's encoding is {encoding}; it must be UTF8")
            if transaction.exec_driver_sql(_ASK_DURABILITY).scalar() == _NOT_DURABLE:
                transaction.exec_driver_sql(_DURABLE)
            transaction.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            try:
                yield transaction
            except sa.exc.DBAPIError as error:
                if isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
                    raise _not_granted(error.orig) from error
                raise

    def distribute(self, migration: sa.Connection, tables: list[str]) -> list[str]:
        return citus.distribute(migration, tables)

    def scrub(self) -> bool:
        """Dead rows and WAL are the server's to clear. docs/guides/erasure.md says how."""
        return True

    def close(self) -> None:
        for pool in (self._pool, self._writers, self._probes):
            pool.close()

    @contextmanager
    def _transaction(
        self,
        pool: Pool[PostgresConnection],
        begin: str,
        settings: str,
        refusal: type[UnavailableError] = UnavailableError,
    ) -> Iterator[Connection]:
        try:
            with ExitStack() as stack:
                connection = self._begin(pool, stack, f"{begin}; {self._settings}; {settings}")
                try:
                    yield connection
                except BaseException:
                    with suppress(psycopg.Error):
                        connection.raw.rollback()
                    raise
                # COMMIT would report success for a transaction that has already failed.
                if connection.raw.pgconn.transaction_status != TransactionStatus.INTRANS:
                    raise RuntimeError("a failed statement was ignored")
                connection.raw.commit()
        except psycopg.errors.LockNotAvailable as error:
            raise refusal("other work, such as an import, holds this tenant's log") from error
        except psycopg.errors.InsufficientPrivilege as error:
            raise _not_granted(error) from error
        except _PASSING_FAULTS as error:
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            raise UnavailableError(f"PostgreSQL is unavailable: {cause}") from error

    def _begin(
        self, pool: Pool[PostgresConnection], stack: ExitStack, sql: str
    ) -> PostgresConnection:
        connection = stack.enter_context(pool.lend(_is_idle))
        try:
            answer = connection.command(sql)
        except psycopg.OperationalError:
            # It was cut while idle. Nothing has been sent, so one more try is safe.
            stack.close()
            connection = stack.enter_context(pool.lend(_is_idle))
            answer = connection.command(sql)
        if answer == _NOT_DURABLE:
            connection.command(_DURABLE)
        return connection


def _not_granted(error: psycopg.Error) -> ServerError:
    return ServerError(
        f"PostgreSQL refused: {error.diag.message_primary}. After an install, an upgrade or a "
        "restore, run `ledger migrate` and then ops/grants.sql, both as the database's owner"
    )


def _millis(seconds: float) -> int:
    return max(round(seconds * 1000), 1)  # Zero would mean no limit.


def _is_idle(connection: PostgresConnection) -> bool:
    return connection.raw.pgconn.transaction_status == TransactionStatus.IDLE
