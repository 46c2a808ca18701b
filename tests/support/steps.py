"""The work that a database counts for its statements: a cost that no busy machine changes."""

from contextlib import contextmanager
from queue import Queue
from unittest.mock import patch

from ledger.store.db.postgres import Postgres
from ledger.store.db.sqlite_handles import Handle
from ledger.store.models.rows import Rows

_GRAIN = 10
_READ_SO_FAR = (
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_blocks_fetched(oid))::int8"
    " FROM pg_class WHERE relnamespace = current_schema()::regnamespace"
)


@contextmanager
def counting_steps():
    """Gives a function for the steps so far, of the connections that are opened within.

    Given `counts=False`, it leaves out the steps of `Rows.count`.
    """
    count, of_counts, connect, count_rows = 0, 0, Handle.__init__, Rows.count

    def tick():
        nonlocal count
        count += _GRAIN

    def counted(handle, *arguments):
        connect(handle, *arguments)
        handle.set_progress_handler(tick, _GRAIN)

    def noted(rows):
        nonlocal of_counts
        before, found = count, count_rows(rows)
        of_counts += count - before
        return found

    with patch.object(Handle, "__init__", counted), patch.object(Rows, "count", noted):
        yield lambda counts=True: count if counts else count - of_counts


@contextmanager
def counting_reads():
    """As `counting_steps`, for the rows and pages that PostgreSQL reads in its transactions."""
    of_all, of_counts, begin, count_rows = [], [], Postgres._transaction, Rows.count
    unfinished = Queue()

    @contextmanager
    def noting(connection, amounts):
        before = connection.execute(_READ_SO_FAR)[0][0] or 0
        yield
        amounts.append((connection.execute(_READ_SO_FAR)[0][0] or 0) - before)

    @contextmanager
    def counted(*arguments):
        unfinished.put(None)
        try:
            with begin(*arguments) as connection, noting(connection, of_all):
                yield connection
        finally:
            unfinished.task_done()

    def so_far(counts=True):
        unfinished.join()  # A snapshot may outlast its reply.
        return sum(of_all) - (0 if counts else sum(of_counts))

    def noted(rows):
        with noting(rows._target.connection, of_counts):
            return count_rows(rows)

    with patch.object(Postgres, "_transaction", counted), patch.object(Rows, "count", noted):
        yield so_far
