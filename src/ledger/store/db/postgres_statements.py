"""PostgreSQL's statements for many rows or keys at once."""

from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from ledger.store.db.database import Probe

TYPES = {int: "int8", str: "text", bytes: "bytea", float: "float8"}


@lru_cache(maxsize=1024)
def each_sql(sql: str, varying: tuple[tuple[str, str], ...]) -> str:
    """The statement once for each list of values. A lateral join keeps the order of its rows."""
    for index, (name, kind) in enumerate(varying):
        sql = sql.replace(f"%({name})s", f"(k.given ->> {index})::{kind}")
    return (
        "SELECT k.place, t.* FROM jsonb_array_elements(%(each)s::jsonb) WITH ORDINALITY "
        f"k (given, place) CROSS JOIN LATERAL ({sql} OFFSET 0) t"
    )


@cache
def copy_sql(table: sa.Table) -> tuple[str, list[str]]:
    sql = f"COPY {table.name} ({', '.join(table.columns.keys())}) FROM STDIN (FORMAT BINARY)"
    return sql, [TYPES[column.type.python_type] for column in table.columns]


@cache
def probe_sql(probe: Probe, one_tenant: bool) -> str:
    comparisons = [
        f"{column} {operator} {_from_json(f'k ->> {index}', probe.table.c[column])}"
        for index, (column, operator) in enumerate(probe.comparisons)
    ]
    if one_tenant:
        # Citus can send the statement to one shard only if the tenant is a constant.
        comparisons[0] = "tenant_id = %(tenant)s::int8"
    # OFFSET 0 keeps the subquery whole, so that it is one index seek per key.
    return (
        "SELECT t.* FROM jsonb_array_elements(%(keys)s::jsonb) k CROSS JOIN LATERAL "
        f"(SELECT {', '.join(probe.returns)} FROM {probe.table.name} "
        f"WHERE {' AND '.join(comparisons)} AND {probe.fixed_sql}{probe.limit_sql} OFFSET 0) t"
    )


def _from_json(text: str, column: sa.Column[Any]) -> str:
    kind = column.type.python_type
    return f"decode({text}, 'base64')" if kind is bytes else f"({text})::{TYPES[kind]}"
