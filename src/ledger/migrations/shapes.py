"""Table shapes that migrations share. Released migrations use them, so they never change."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from alembic import op

_KINDS: dict[str, sa.types.TypeEngine[Any]] = {
    "int": sa.BigInteger(),
    "text": sa.Text().with_variant(sa.Text(collation="C"), "postgresql"),
    "bytes": sa.LargeBinary(),
    "float": sa.Double(),
}


def create_table(name: str, *, key: str, columns: str = "") -> None:
    """Columns are written `name kind`, between commas. A `?` after the kind allows null."""
    parts = [*_columns(key, primary_key=True), *_columns(columns, primary_key=False)]
    op.create_table(name, *parts)


def create_index(name: str, table: str, columns: str, where: str, *, unique: bool = False) -> None:
    condition = sa.text(where)
    op.create_index(
        name,
        table,
        columns.split(),
        unique=unique,
        sqlite_where=condition,
        postgresql_where=condition,
    )


def create_record_table(
    name: str, *, columns: str = "", indexes: Mapping[str, str] | None = None, links: bool = False
) -> None:
    """The tables of a `ledger.store.records.RecordTable`."""
    parts = _columns(
        "tenant_id int, generation int, record int, since int, until int, "
        f"user_id text?, agent_id text?, {columns}, state bytes",
        primary_key=False,
    )
    op.create_table(name, *parts)
    nullable = {column.name for column in parts if column.nullable}
    every_index = {"record": "record until", "user": "user_id record", **(indexes or {})}
    for place, (index, indexed) in enumerate(every_index.items()):
        first = indexed.split()[0]
        create_index(
            f"{name}_by_{index}",
            name,
            f"tenant_id generation {indexed}",
            f"since <> {-1 - place}" + (f" AND {first} IS NOT NULL" if first in nullable else ""),
            unique=index == "record",
        )
    if links:
        key = "tenant_id int, generation int, target text, relation text, record int"
        create_table(f"{name}_links", key=key)


def _columns(text: str, *, primary_key: bool) -> list[sa.Column[Any]]:
    return [
        sa.Column(
            name,
            _KINDS[kind.rstrip("?")],
            primary_key=primary_key,
            nullable=kind.endswith("?"),
            autoincrement=False,
        )
        for name, kind in (part.split() for part in text.split(",") if part.strip())
    ]
