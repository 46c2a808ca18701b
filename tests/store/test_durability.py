"""What each database is told, so that a commit is on the disk and stays there."""

import sqlite3
from contextlib import closing

import pytest

from ledger.store.db.postgres import Postgres
from ledger.store.db.sqlite import Sqlite


@pytest.mark.parametrize(
    ("given", "used"), [("off", "on"), ("local", "local"), ("remote_apply", "remote_apply")]
)
def test_a_durable_write_raises_synchronous_commit_only_from_off(postgres_url, given, used):
    options = f"{'&' if '?' in postgres_url else '?'}options=-csynchronous_commit%3D{given}"
    show = "SHOW synchronous_commit"
    with closing(Postgres(postgres_url + options, 1, 5, 5)) as database:
        for begin in (database.write, database.write_promptly):
            with begin() as connection:
                assert connection.execute(show) == [(used,)]
        with database.migration() as migration:
            assert migration.exec_driver_sql(show).scalar() == used
        with database.write(durable=False) as connection:
            assert connection.execute(show) == [("off",)]
        with database.read() as connection:
            assert connection.execute(show) == [(given,)]


@pytest.fixture
def two(tmp_path):
    """Two users of one file, which SQLite keeps apart as it does two processes."""
    path = tmp_path / "ledger.db"
    with closing(Sqlite(path, 1, 0.05)) as one, closing(Sqlite(path, 1, 0.05)) as other:
        with one.write() as connection:
            connection.execute("CREATE TABLE t AS SELECT zeroblob(100000) AS b")
        yield one, other


def test_every_sqlite_connection_asks_the_drive_to_flush(two):
    for begin in (two[0].write, two[0].read):
        with begin() as connection:
            assert connection.execute("PRAGMA fullfsync") == [(1,)]


def test_no_checkpoint_runs_while_another_process_writes(two):
    one, other = two
    size = one.path.stat().st_size
    with one.write():
        assert not other.scrub()
        assert one.path.stat().st_size == size
    assert other.scrub() and one.path.stat().st_size > size


def test_the_turn_to_write_lasts_through_the_checkpoint_that_ends_a_commit(two):
    one, _ = two
    seen = []

    class Watched:
        def __getattr__(self, name):
            return getattr(raw, name)

        def commit(self):
            raw.commit()
            with closing(sqlite3.connect(f"{one.path}-lock", 0)) as lock:
                with pytest.raises(sqlite3.OperationalError, match="locked"):
                    lock.execute("BEGIN IMMEDIATE")
                seen.append(True)

    with one.write() as connection:
        raw, connection.raw = connection.raw, Watched()
    assert seen


def test_the_lock_file_is_open_to_those_who_may_write_the_database(tmp_path):
    path = tmp_path / "ledger.db"
    path.touch()
    path.chmod(0o660)
    with closing(Sqlite(path, 1, 1)) as database, database.write():
        assert (tmp_path / "ledger.db-lock").stat().st_mode == path.stat().st_mode
