"""Which ids and subjects a tenant has stored, in any version of any record or on a key."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from ledger.store.db.schema import api_keys
from ledger.store.db.sql import TENANT, beyond_ascii
from ledger.store.models.records import RecordTable
from ledger.store.models.view import View

NameColumn = tuple[RecordTable[Any], str]
"""A table and one of its columns."""


def is_stored(view: View, places: Sequence[NameColumn], name: str) -> bool:
    return any(
        _run(view, table, _values(table, column).where(table.c[column] == name).limit(1))
        for table, column in places
    )


def like(view: View, places: Sequence[NameColumn], text: str) -> Iterator[str]:
    """At least the names that have this text in them, in any case. It reads each place whole."""
    for table, column in places:
        statement = _values(table, column).where(_may_have(table.c[column], text)).distinct()
        yield from _run(view, table, statement)


def on_keys(view: View, column: str) -> set[str]:
    """The users or agents that keys are bound to."""
    bound = api_keys.c[column]
    statement = sa.select(bound).where(api_keys.c.tenant_id == TENANT, bound.is_not(None))
    return {name for (name,) in view.connection.run(statement, tenant=view.head.tenant_id)}


def _may_have(column: sa.ColumnElement[str], text: str) -> sa.ColumnElement[bool]:
    """The databases know the case of A to Z only."""
    return sa.or_(column.icontains(text, autoescape=True), beyond_ascii(column))


def _values(table: RecordTable[Any], column: str) -> sa.Select[Any]:
    index = next((name for name, own in table.indexes.items() if own[0] == column), "record")
    return sa.select(table.c[column]).where(*table.within(index))


def _run(view: View, table: RecordTable[Any], statement: sa.Select[Any]) -> list[str]:
    return [name for (name,) in view.target(view.catalog.projection_of[table]).run(statement)]
