"""All that erasure leaves to refuse a resend, as plain rows that can go to another database.

That is every table whose name ends in `tombstones`, and the receipts that have lost their replies.
Their hashes are keyed, so they are of use only with the tenant's secret. Exports and notes keep
these rows, so a release that changes their columns must teach `add` the old ones.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import metadata, receipts
from ledger.store.db.sql import TENANT, Row
from ledger.wire.errors import ValidationError

_CHUNK_ROWS = 5000
_PAST_ANY_LOG = 2**52


class TableRows(NamedTuple):
    """Some rows of one table, without their tenant."""

    table: str
    columns: list[str]
    values: list[tuple[str | int | None, ...]]


def leave(connection: Connection, table: sa.Table, rows: Sequence[Row]) -> TableRows:
    """Write whole rows, and give them for the erasure's note."""
    if rows:
        connection.upsert(table, rows)
    return of_table(table, [row[1:] for row in rows])


def of_table(table: sa.Table, values: list[Row]) -> TableRows:
    return TableRows(str(table.name), [str(name) for name in table.c.keys()[1:]], values)


def of_lost(rows: TableRows, lost: Collection[int]) -> TableRows:
    """Less the rows of records that are still in the log, whose erasure leaves them anew.

    Other records will take the lost positions, so the rows point past the log, in the same order.
    """
    if "record" not in rows.columns:
        return rows
    place = rows.columns.index("record")
    moved = [
        (*row[:place], record + _PAST_ANY_LOG, *row[place + 1 :])
        for row in rows.values
        if isinstance(record := row[place], int) and record in lost
    ]
    return rows._replace(values=moved)


def read(connection: Connection, tenant_id: int) -> Iterator[TableRows]:
    """In the order of their keys, and in bounded memory."""
    for table in _tables().values():
        columns = list(table.c)[1:]
        key = [column for column in columns if column.primary_key]
        first = sa.select(*columns).where(table.c.tenant_id == TENANT)
        if table is receipts:
            first = first.where(receipts.c.reply.is_(None))
        statement = first = first.order_by(*key).limit(_CHUNK_ROWS)
        while found := connection.run(statement, tenant=tenant_id):
            yield of_table(table, found)
            statement = first.where(sa.tuple_(*key) > sa.tuple_(*found[-1][: len(key)]))


def add(connection: Connection, tenant_id: int, rows: TableRows) -> None:
    table = _tables().get(rows.table)
    if table is None or rows.columns != table.c.keys()[1:]:
        raise ValidationError(f"the tombstones in {rows.table} were written by a newer release")
    leave(connection, table, [(tenant_id, *row) for row in rows.values])


def _tables() -> dict[str, sa.Table]:
    return {
        name: table
        for name, table in sorted(metadata.tables.items())
        if name.endswith("tombstones") or table is receipts
    }
