"""What the ledger needs of a database. `sqlite.py` and `postgres.py` supply it.

SQLAlchemy builds each statement once; the drivers run it directly.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from ledger.store.db.sql import Row
from ledger.wire.errors import ConflictError, UnavailableError

Statement = sa.ClauseElement


class Probe(NamedTuple):
    """Index seeks for many keys in one statement. Each key has a value for each comparison.

    With `most`, a key gives at most that many rows: the first by the column `order`.
    """

    table: sa.Table
    returns: tuple[str, ...]
    comparisons: tuple[tuple[str, str], ...]
    fixed_sql: str
    most: int | None = None
    order: str | None = None

    @property
    def limit_sql(self) -> str:
        return "" if self.most is None else f" ORDER BY {self.order} LIMIT {self.most}"

    @staticmethod
    def by_key(table: sa.Table, key: Sequence[str], returns: Sequence[str]) -> "Probe":
        return Probe(table, tuple(returns), tuple((column, "=") for column in key), "TRUE")


class Connection(ABC):
    """An open transaction."""

    dialect: ClassVar[sa.Dialect]
    _compiled: ClassVar[WeakKeyDictionary[Statement, tuple[str, dict[str, Any]]]]

    def run(self, statement: Statement, **parameters: Any) -> list[Row]:
        """A statement that is kept, as in a module constant, is compiled only once."""
        sql, constants = self._compile(statement)
        return self.execute(sql, constants | parameters if constants else parameters)

    def run_each(
        self, statement: Statement, parameters: Sequence[dict[str, Any]]
    ) -> list[list[Row]]:
        """The rows for each set of parameters."""
        return [self.run(statement, **one) for one in parameters]

    def run_many(self, statement: Statement, parameters: Sequence[dict[str, Any]]) -> None:
        sql, constants = self._compile(statement)
        self._execute_many(sql, [constants | one for one in parameters])

    def upsert(self, table: sa.Table, rows: Sequence[Row], *, add: bool = False) -> None:
        """Insert whole rows. Where the key is taken, overwrite the other columns or add to them."""
        key = [column.name for column in table.primary_key]
        changes = ", ".join(
            f"{name} = {f'{table.name}.{name} + ' if add else ''}excluded.{name}"
            for name in table.columns.keys()  # noqa: SIM118 - iterating gives columns, not names
            if name not in key
        )
        self._execute_many(
            f"{self._insert_sql(table, 1)} ON CONFLICT ({', '.join(key)}) DO "
            + (f"UPDATE SET {changes}" if changes else "NOTHING"),
            rows,
        )

    def streaming(self) -> AbstractContextManager[None]:
        """Within it, a server may still be storing an insert's rows while the caller works on.

        The next statement waits for that, and so does the block's end. Either may raise its error.
        """
        return nullcontext()

    @abstractmethod
    def execute(self, sql: str, parameters: dict[str, Any] | Sequence[Any] = ()) -> list[Row]: ...

    @abstractmethod
    def insert(self, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
        """Insert whole rows in bulk."""

    @abstractmethod
    def probe(self, probe: Probe, keys: Sequence[Row]) -> list[Row]:
        """Each key starts with its tenant."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _execute_many(self, sql: str, parameters: Sequence[Any]) -> None: ...

    def _insert_sql(self, table: sa.Table, rows: int) -> str:
        return _insert_sql(table, rows, "?" if self.dialect.name == "sqlite" else "%s")

    def _compile(self, statement: Statement) -> tuple[str, dict[str, Any]]:
        known = self._compiled.get(statement)
        if known is None:
            compiled: Any = statement.compile(dialect=self.dialect)
            constants = {
                name: bind.value for bind, name in compiled.bind_names.items() if not bind.required
            }
            known = self._compiled[statement] = (str(compiled), constants)
        return known


@lru_cache(maxsize=1024)
def _insert_sql(table: sa.Table, rows: int, mark: str) -> str:
    values = ", ".join([f"({', '.join([mark] * len(table.columns))})"] * rows)
    return f"INSERT INTO {table.name} ({', '.join(table.columns.keys())}) VALUES {values}"


class LockedError(UnavailableError):
    """A prompt write met a lock that someone else holds for long. It was undone."""


def read_revision(connection: Connection, has_table: Callable[[str], bool]) -> str | None:
    """Every application that uses Alembic has an `alembic_version`, and may number as we do.

    So the table is ours only if a table from our first migration stands beside it.
    """
    if not has_table("alembic_version"):
        return None
    if not has_table("receipt_records"):
        raise ConflictError(
            "the database belongs to another application: it has an alembic_version table, but "
            "not the ledger's tables. It has not been changed; give the ledger its own database"
        )
    rows = connection.execute("SELECT version_num FROM alembic_version")
    return rows[0][0] if rows else None


class Database(ABC):
    spans_tenants: bool = True
    """Whether one transaction may write to several tenants."""
    has_round_trips: bool = False
    """Whether a statement costs a wait, which several can share."""
    side_lanes: int = 0
    """How many slow writes may go on beside the others. None can where all share one lock."""

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """One snapshot."""

    @abstractmethod
    def write(self, *, durable: bool = True) -> AbstractContextManager[Connection]:
        """One transaction, which is durable when the block ends and undone if it raises.

        One that is not `durable` does not wait for the disk, so a crash may undo it, as a whole.
        That is for work that the log can give again.
        """

    def write_promptly(self) -> AbstractContextManager[Connection]:
        """A short one, for the writer, on a connection that is kept for it.

        Where there are side lanes, it raises `LockedError` rather than wait.
        """
        return self.write()

    @abstractmethod
    def read_promptly(self) -> AbstractContextManager[Connection]:
        """A short one, for the readiness probe, on a connection that is kept for it."""

    def check(self, *, whole: bool) -> None:  # noqa: B027 - a server looks after its own files
        """Raise if the files are damaged. Unless `whole`, it is quick at any size."""

    @abstractmethod
    def revision(self) -> str | None:
        """The schema's revision, or None in an empty database. Another application's is refused."""

    @abstractmethod
    def migration(self) -> AbstractContextManager[sa.Connection]:
        """A transaction for Alembic, which only one process can be in."""

    def distribute(self, migration: sa.Connection, tables: list[str]) -> list[str]:
        """Spread tables over a cluster's nodes, if this is one. Gives those that it moved."""
        return []

    @abstractmethod
    def scrub(self) -> bool:
        """Remove deleted text from the files, as far as a client can. False: try again later."""

    @abstractmethod
    def close(self) -> None: ...


C = TypeVar("C", bound=Connection)


class Pool(Generic[C]):
    """Lends at most `size` connections, which it opens on demand."""

    def __init__(self, connect: Callable[[], C], size: int, wait_seconds: float) -> None:
        self._connect = connect
        self._wait_seconds = wait_seconds
        # As a semaphore, which would take ten times as long.
        self._places: SimpleQueue[None] = SimpleQueue()
        for _ in range(size):
            self._places.put(None)
        self._idle: list[C] = []

    @contextmanager
    def lend(self, usable: Callable[[C], bool]) -> Iterator[C]:
        try:
            self._places.get(timeout=self._wait_seconds)
        except Empty:
            raise UnavailableError("every database connection is busy") from None
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                if usable(connection):
                    self._idle.append(connection)
                else:
                    # What broke this one, such as a restart, has broken the others too.
                    connection.close()
                    self.close()
        finally:
            self._places.put(None)

    def close(self) -> None:
        """Close those that are idle. Other threads may go on borrowing."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
