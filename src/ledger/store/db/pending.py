"""Rows that wait to be written, so that each table gets one bulk write."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from ledger.store.db.database import Connection, Statement
from ledger.store.db.sql import Row


class Pending:
    """Written in the order of the attributes."""

    def __init__(self) -> None:
        self.statements: dict[Statement, list[dict[str, Any]]] = defaultdict(list)
        self.inserts: dict[sa.Table, list[Sequence[Any]]] = defaultdict(list)
        self.upserts: dict[sa.Table, list[Row]] = defaultdict(list)
        self.sums: dict[sa.Table, list[Row]] = defaultdict(list)

    def write(self, connection: Connection) -> None:
        for statement, parameters in self.statements.items():
            if parameters:
                connection.run_many(statement, parameters)
        for table, new in self.inserts.items():
            if new:
                connection.insert(table, new)
        for tables, add in ((self.upserts, False), (self.sums, True)):
            for table, rows in tables.items():
                if rows:
                    connection.upsert(table, rows, add=add)
