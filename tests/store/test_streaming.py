"""Bulk inserts and probes, which each database does in its own way."""

import pytest

from ledger.store.db.database import Probe
from ledger.store.db.schema import receipts

_READ = Probe.by_key(receipts, ["tenant_id", "key_hash"], receipts.columns.keys())


def rows_of(api, numbers):
    """Some columns are null throughout, some now and then, and some never."""
    return [
        (
            api.tenant_id,
            f"k{n:03}",
            n,
            n,
            0,
            None,
            None if n % 7 else "hash",
            b"x" if n < 99 else None,
        )
        for n in numbers
    ]


def stored(connection, rows):
    return sorted(connection.probe(_READ, [row[:2] for row in rows]))


@pytest.mark.parametrize("count", [1, 3, 65, 200])
def test_a_statement_sees_the_rows_that_were_streamed_before_it(api, count):
    rows = rows_of(api, range(2 * count))
    with api.ledger.database.write() as connection, connection.streaming():
        connection.insert(receipts, rows[:count])
        connection.insert(receipts, rows[count:])
        assert stored(connection, rows) == rows


def stream(api, *parts):
    with api.ledger.database.write() as connection, connection.streaming():
        for part in parts:
            connection.insert(receipts, part())


def test_a_streamed_row_that_is_refused_undoes_the_transaction(api):
    rows = rows_of(api, range(10))
    with pytest.raises(Exception, match=r"(?i)unique"):
        stream(api, lambda: rows, lambda: rows[5:])
    with api.ledger.database.read() as connection:
        assert stored(connection, rows) == []


def test_a_failure_while_rows_are_streamed_undoes_them(api):
    rows = rows_of(api, range(10))
    with pytest.raises(IndexError):
        stream(api, lambda: rows, lambda: rows[10])
    with api.ledger.database.write() as connection:
        assert stored(connection, rows) == []
