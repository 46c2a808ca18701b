"""A query that is one index seek for each value in a list.

Before version 17, PostgreSQL may take `one_of` for a filter and read all of a tenant's rows, when
the tenant is too new for statistics. And it sorts all that match a list to find the first few.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy.sql.visitors import replacement_traverse

from ledger.store.db.database import Connection
from ledger.store.db.sql import INTEGER, number, one_of

_Expression = sa.ColumnElement[Any]


def seeking(connection: Connection, statement: sa.Select[Any], column: str) -> sa.Select[Any]:
    """The rows whose `column` is among the distinct values passed as `keys`, in no order.

    The statement should be a constant, on one table.
    """
    return _seeking(connection.dialect.name, statement, column)


@lru_cache(maxsize=1024)
def _seeking(dialect: str, statement: sa.Select[Any], column: str) -> sa.Select[Any]:
    sought = statement.columns_clause_froms[0].c[column]
    if dialect == "sqlite":
        return statement.where(one_of(sought, "keys"))
    found, each = _for_each(statement, {sought: sa.bindparam("keys")})
    return sa.select(each).select_from(found)


def merging(
    rows: sa.Select[Any], lists: Mapping[_Expression, _Expression], query: sa.Select[Any]
) -> sa.Select[Any]:
    """For PostgreSQL: run `query` on what `rows` finds for each combination of the lists' values.

    rows: selects a whole table, with the conditions. An order and a limit apply to each seek.
    lists: by column, an array of distinct values.
    query: the columns, groups, order and limit, in terms of that table.
    """
    found, each = _for_each(rows, lists)
    moved = dict(zip(rows.selected_columns, each.c, strict=True))

    def move(element: Any, **_options: Any) -> Any:
        return moved.get(element)

    return cast(sa.Select[Any], replacement_traverse(query, {}, move)).select_from(found)


def _for_each(
    statement: sa.Select[Any], lists: Mapping[_Expression, _Expression]
) -> tuple[sa.FromClause, sa.FromClause]:
    """The lists joined to the statement, and the statement within that."""
    sources: list[sa.FromClause] = []
    for place, (column, values) in enumerate(lists.items()):
        kind: sa.ARRAY[Any] = sa.ARRAY(INTEGER if column.type.python_type is int else sa.Text())
        unnested = sa.func.unnest(sa.cast(values, kind)).table_valued("sought")
        sources.append(keys := unnested.render_derived(f"keys_{place}"))
        statement = statement.where(column == keys.c.sought)
    # OFFSET 0 keeps the subquery whole.
    each = statement.offset(number(0)).correlate(*sources).lateral()
    found = sources[0]
    for source in (*sources[1:], each):
        found = found.join(source, sa.true())
    return found, each
