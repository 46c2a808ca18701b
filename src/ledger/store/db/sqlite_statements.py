"""SQLite's statements for many rows or keys at once."""

from functools import cache, lru_cache

import sqlalchemy as sa

from ledger.store.db.database import Probe


@cache
def binary(table: sa.Table) -> list[int]:
    return [place for place, one in enumerate(table.columns) if one.type.python_type is bytes]


@cache
def nullable_from_last(table: sa.Table) -> list[int]:
    return [place for place, column in enumerate(table.columns) if column.nullable][::-1]


@lru_cache(maxsize=1024)
def insert_sql(table: sa.Table, rows: int, *unset: int) -> str:
    """A failure undoes the whole transaction, so the statement needs no journal of its own."""
    names = [column.name for place, column in enumerate(table.columns) if place not in unset]
    return f"INSERT OR FAIL INTO {table.name} ({', '.join(names)}) {_values(rows, len(names))}"


@cache
def probe_sql(probe: Probe, keys: int) -> str:
    comparisons = " AND ".join(
        f"t.{column} {operator} k.column{index + 1}"
        for index, (column, operator) in enumerate(probe.comparisons)
    )
    rows = f"{probe.table.name} t WHERE {comparisons} AND {probe.fixed_sql}"
    if probe.most is not None:
        key = ", ".join(f"t.{name}" for name in probe.table.primary_key.c.keys() or ["rowid"])
        rows = f"{probe.table.name} t WHERE ({key}) IN (SELECT {key} FROM {rows}{probe.limit_sql})"
    returns = ", ".join(f"t.{name}" for name in probe.returns)
    return f"SELECT {returns} FROM ({_values(keys, len(probe.comparisons))}) k CROSS JOIN {rows}"


def _values(rows: int, width: int) -> str:
    return "VALUES " + ", ".join([f"({', '.join('?' * width)})"] * rows)
