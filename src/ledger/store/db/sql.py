"""SQL building blocks that work on both databases."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

Condition = sa.ColumnElement[bool]
Row = tuple[Any, ...]

INTEGER = sa.BigInteger()
"""Also holds times, in microseconds, and booleans, as 0 or 1."""
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
"""Ordered by code point on both databases."""
BYTES = sa.LargeBinary()

TENANT = sa.bindparam("tenant", type_=INTEGER)
GENERATION = sa.bindparam("gen", type_=INTEGER)


def number(value: int) -> sa.ColumnElement[int]:
    """A constant written into the statement, where the planner can match it to an index."""
    return sa.literal_column(str(value), INTEGER)


def one_of(column: sa.ColumnElement[Any], parameter: str) -> Condition:
    """`column` is in the list that is passed as `parameter`, however long that is.

    To find a few rows among many, prefer `seeks.seeking` or a `Probe`.
    """
    return _OneOf(column, sa.bindparam(parameter))


class _OneOf(FunctionElement[bool]):
    inherit_cache = True


@compiles(_OneOf, "sqlite")
def _one_of_sqlite(element: _OneOf, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} IN (SELECT value FROM json_each({values}))"


@compiles(_OneOf, "postgresql")
def _one_of_postgres(element: _OneOf, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    return f"{column} = ANY({values})"


def beyond_ascii(column: sa.ColumnElement[str]) -> Condition:
    return _Bytes(column) > sa.func.length(column)


class _Bytes(FunctionElement[int]):
    inherit_cache = True


@compiles(_Bytes, "sqlite")
def _bytes_sqlite(element: _Bytes, compiler: SQLCompiler, **options: Any) -> str:
    return f"length(CAST({compiler.process(element.clauses, **options)} AS BLOB))"


@compiles(_Bytes, "postgresql")
def _bytes_postgres(element: _Bytes, compiler: SQLCompiler, **options: Any) -> str:
    return f"octet_length({compiler.process(element.clauses, **options)})"
