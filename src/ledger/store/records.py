"""The table behind one kind of record.

It keeps every version of every record, each valid from the position `since` up to `until`, so a
question about the past is an index lookup. `state` is the record as JSON; the other columns are
there to find it by.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

import sqlalchemy as sa

from ledger.domain.events import Entry, Event
from ledger.domain.validity import FOREVER
from ledger.store.schema import key, metadata, optional, partial_index, required
from ledger.store.sql import BYTES, GENERATION, TENANT, TEXT, Condition, Row, number
from ledger.wire.codec import decoder
from ledger.wire.common import Record

R = TypeVar("R", bound=Record)

Relation = Literal["derives", "quotes", "cites"]
"""How a record refers to another. Erasure follows the first two."""

CURRENT = FOREVER
"""The `until` of a record's latest version."""
COMMON = ""
"""The `user_id` column of a record that has no user and that every user may read."""


class RecordTable(Generic[R]):
    """Declares a kind of record.

    kind: its name in the singular; `name` is the table's.
    prefix: starts the ids that the ledger mints. With None, callers choose ids, and there must
        be a column and an index named `id`.
    values: gives a record's `columns`.
    indexes: by name, in order of preference. Those by `record` and `user_id` come with the table.
    subjects: the columns that name a subject, for erasure.
    links: the ids that a record refers to. They go into a second table, to be followed backwards.
    common: marks the records that every user may read.
    """

    def __init__(
        self,
        *,
        kind: str,
        name: str,
        state: type[R],
        prefix: str | None,
        events: Sequence[type[Event]],
        evolve: Callable[[R | None, Entry], R],
        columns: Sequence[sa.Column[Any]] = (),
        values: Callable[[R], Row] = lambda _record: (),
        indexes: Mapping[str, Sequence[str]] | None = None,
        subjects: Sequence[str] = (),
        links: Callable[[R], Iterable[tuple[str, Relation]]] | None = None,
        common: Callable[[R], bool] | None = None,
    ) -> None:
        self.kind = kind
        self.prefix = prefix
        self.events = events
        self.evolve = evolve
        self.subjects = subjects
        self.links = links
        self.common = common
        self.decode: Callable[[bytes], R] = decoder(state).decode
        self.indexes = {
            "record": ("record", "until"),
            "user": ("user_id", "record"),
            **(indexes or {}),
        }
        self._values = values
        self._marks = {index: -1 - place for place, index in enumerate(self.indexes)}
        searchable = [optional("user_id", TEXT), optional("agent_id", TEXT), *columns]
        self.searchable = [column.name for column in searchable]
        self.table = sa.Table(
            name,
            metadata,
            *map(required, ("tenant_id", "generation", "record", "since", "until")),
            *searchable,
            required("state", BYTES),
        )
        self.c = self.table.c
        for index, indexed in self.indexes.items():
            self.table.append_constraint(self._index(index, indexed))
        self.link_table = _link_table(name) if links else None
        self.close_version = (
            sa.update(self.table)
            .where(
                *self.within("record"),
                self.c.record == sa.bindparam("closed"),
                self.c.until == number(CURRENT),
            )
            .values(until=sa.bindparam("at"))
        )

    def row(self, record: R) -> Row:
        """The searchable columns."""
        user_id = COMMON if self.common is not None and self.common(record) else record.user_id
        return (user_id, record.agent_id, *self._values(record))

    def within(self, index: str, table: sa.FromClause | None = None) -> list[Condition]:
        """One tenant's generation, by way of `index` and no other.

        Planners choose badly among indexes that share a prefix when a tenant or generation is
        too new for statistics. So each index is partial on its own always-true condition, and a
        statement picks one by stating it.
        """
        c = self.c if table is None else table.c
        return [
            c.tenant_id == TENANT,
            c.generation == GENERATION,
            c.since != number(self._marks[index]),
        ]

    def hint_sql(self, index: str) -> str:
        return f"since <> {self._marks[index]}"

    def _index(self, index: str, columns: Sequence[str]) -> sa.Index:
        present = f" AND {columns[0]} IS NOT NULL" if self.c[columns[0]].nullable else ""
        return partial_index(
            f"{self.table.name}_by_{index}",
            "tenant_id",
            "generation",
            *columns,
            where=self.hint_sql(index) + present,
            unique=index == "record",
        )


def _link_table(name: str) -> sa.Table:
    return sa.Table(
        f"{name}_links",
        metadata,
        key("tenant_id"),
        key("generation"),
        key("target", TEXT),
        key("relation", TEXT),
        key("record"),
    )
