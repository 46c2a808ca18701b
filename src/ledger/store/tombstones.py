"""All that erasure leaves to refuse a resend, as plain rows that can go to another database.

That is every table whose name ends in `tombstones`, and the receipts that have lost their replies.
Their hashes are keyed, so they are of use only with the tenant's secret.
"""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.database import Connection
from ledger.store.schema import metadata, receipts
from ledger.store.sql import TENANT
from ledger.wire.errors import ValidationError

_CHUNK_ROWS = 5000


class Rows(NamedTuple):
    """Some rows of one table, without their tenant."""

    table: str
    columns: list[str]
    values: list[tuple[str | int | None, ...]]


def read(connection: Connection, tenant_id: int) -> Iterator[Rows]:
    """In the order of their keys, and in bounded memory."""
    for name, table in _tables().items():
        columns = list(table.c)[1:]
        key = [column for column in columns if column.primary_key]
        first = sa.select(*columns).where(table.c.tenant_id == TENANT)
        if table is receipts:
            first = first.where(receipts.c.reply.is_(None))
        statement = first = first.order_by(*key).limit(_CHUNK_ROWS)
        while found := connection.run(statement, tenant=tenant_id):
            yield Rows(str(name), [str(column.name) for column in columns], found)
            statement = first.where(sa.tuple_(*key) > sa.tuple_(*found[-1][: len(key)]))


def add(connection: Connection, tenant_id: int, rows: Rows) -> None:
    table = _tables().get(rows.table)
    if table is None or rows.columns != table.c.keys()[1:]:
        raise ValidationError(f"the tombstones in {rows.table} were written by a newer release")
    connection.upsert(table, [(tenant_id, *row) for row in rows.values])


def _tables() -> dict[str, sa.Table]:
    return {
        name: table
        for name, table in sorted(metadata.tables.items())
        if name.endswith("tombstones") or table is receipts
    }
