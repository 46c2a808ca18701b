"""The table behind one kind of record.

It keeps every version of every record, each valid from the position `since` up to `until`, so a
question about the past is an index lookup. `state` is the record, packed; the other columns are
there to find it by.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from typing import Any, Generic, Literal, Protocol, TypeVar, cast

import sqlalchemy as sa

from ledger.domain.core.events import Entry, Event
from ledger.domain.core.scope import WHOLE_TENANT, Scope, may_act_as
from ledger.domain.core.validity import FOREVER
from ledger.store.db.schema import key, metadata, optional, partial_index, required
from ledger.store.db.sql import BYTES, GENERATION, INTEGER, TENANT, TEXT, Condition, Row, number
from ledger.store.states import unpacker
from ledger.wire.common import Record
from ledger.wire.keys import Role
from ledger.wire.time import Time

R = TypeVar("R", bound=Record)

Relation = Literal["derives", "quotes", "cites"]
"""How a record refers to another. Erasure follows the first two."""

CURRENT = FOREVER
"""The `until` of a record's latest version."""
COMMON = ""
"""The `user_id` column of a record that has no user and that every user may read."""


@dataclass(frozen=True)
class Column(Generic[R]):
    """A column to find records by. It holds the field of its name, unless `value` works it out."""

    name: str
    type: sa.types.TypeEngine[Any] = INTEGER
    _: KW_ONLY
    optional: bool = False
    value: Callable[[R], object] | None = None


@dataclass(frozen=True)
class Reference(Generic[R]):
    """A field that holds the id of another record, or several. Events give it the same name.

    relation: with one, the ids also go into a second table, to be followed backwards.
    linked: gives the id for that table, where it is not simply the field.
    kept_for: who is shown an id without seeing its record. `owner` is the record's own user, and
        any reader who is bound to no user.
    """

    field: str
    relation: Relation | None = None
    _: KW_ONLY
    linked: Callable[[R], str | None] | None = None
    kept_for: Literal["nobody", "owner", "everyone"] = "nobody"


class Reader(Protocol):
    """Whom a record is shown to: a `View` or a `Write`."""

    scope: Scope
    now: Time

    def found_among(self, record_ids: Collection[str]) -> set[str]:
        """Those that name a record in scope."""

    def in_tenant(self, record_ids: Collection[str]) -> dict[str, Record]:
        """By id, whoever owns them. They are for working something out, and never to be shown."""

    def view(self) -> Any:
        """A `View`, for queries."""


class RecordTable(Generic[R]):
    """Declares a kind of record.

    kind: its name in the singular; `name` is the table's.
    prefix: starts the ids that the ledger mints. With None, callers choose ids, and there must
        be a column and an index named `id`.
    indexes: by name, in order of preference. Those by `record` and `user_id` come with the table.
    only: by index, the SQL for the few rows that it holds. It must follow a whole index with the
        same first column, so that no query takes it unasked.
    subjects: the columns that name a subject, for erasure.
    about_user: its records are also about their user, as those of a kind without `subjects` are.
    presenter: works out fields on reading, as a signal's decay. It is given a whole page at once.
    common: marks the records that every user may read.
    confidential: an id leads to its record only for an auditor or admin of the whole tenant.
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
        columns: Sequence[Column[R]] = (),
        indexes: Mapping[str, Sequence[str]] | None = None,
        only: Mapping[str, str] | None = None,
        subjects: Sequence[str] = (),
        about_user: bool = False,
        references: Sequence[Reference[R]] = (),
        presenter: Callable[[Reader, Sequence[R]], list[R]] | None = None,
        common: Callable[[R], bool] | None = None,
        confidential: bool = False,
    ) -> None:
        self.kind = kind
        self.prefix = prefix
        self.events = events
        self.evolve = evolve
        self.subjects = subjects
        self.about_user = about_user or not subjects
        self.hidden_from_owner = [one.field for one in references if one.kept_for == "nobody"]
        self.hidden_from_others = [one.field for one in references if one.kept_for != "everyone"]
        self.presenter = presenter
        self.common = common
        self._confidential = confidential
        self.decode = unpacker(state)
        self.indexes = {
            "record": ("record", "until"),
            "user": ("user_id", "record"),
            **(indexes or {}),
        }
        self._only = only or {}
        self._values = [column.value or attrgetter(column.name) for column in columns]
        self._linked = [
            (one.linked or attrgetter(one.field), one.relation)
            for one in references
            if one.relation
        ]
        self._marks = {index: -1 - place for place, index in enumerate(self.indexes)}
        searchable = [optional("user_id", TEXT), optional("agent_id", TEXT)]
        searchable += [sa.Column(one.name, one.type, nullable=one.optional) for one in columns]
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
        self.link_table = _link_table(name) if self._linked else None
        self.close_version = (
            sa.update(self.table)
            .where(
                *self.within("record"),
                self.c.record == sa.bindparam("closed"),
                self.c.until == number(CURRENT),
            )
            .values(until=sa.bindparam("at"))
        )

    def is_open_to(self, role: Role, scope: Scope) -> bool:
        """Whether this caller may look its records up by id."""
        return not self._confidential or (scope == WHOLE_TENANT and may_act_as(role, "auditor"))

    def row(self, record: R) -> Row:
        """The searchable columns."""
        user_id = COMMON if self.common is not None and self.common(record) else record.user_id
        return (user_id, record.agent_id, *[value(record) for value in self._values])

    def links(self, record: R) -> list[tuple[str, Relation]]:
        """Its rows in the link table."""
        links = []
        for linked, relation in self._linked:
            if held := linked(record):
                links += [(target, relation) for target in ids_in(held)]
        return links

    def within(self, index: str, table: sa.FromClause | None = None) -> list[Condition]:
        """One tenant's generation, by way of `index` and no other.

        Planners choose badly among indexes that share a prefix when a tenant or generation is
        too new for statistics. So each index is partial on its own always-true condition, and a
        statement picks one by stating it.
        """
        c = self.c if table is None else table.c
        only = [cast(Condition, sa.text(self._only[index]))] if index in self._only else []
        return [
            c.tenant_id == TENANT,
            c.generation == GENERATION,
            c.since != number(self._marks[index]),
            *only,
        ]

    def outside(self, index: str) -> sa.Select[Any]:
        """The rows that a whole index leaves out. Only an edit by hand makes one."""
        return sa.select(self.c.record, self.c.until).where(
            self.c.tenant_id == TENANT,
            self.c.generation == GENERATION,
            self.c.since == number(self._marks[index]),
        )

    def hint_sql(self, index: str) -> str:
        only = f" AND {self._only[index]}" if index in self._only else ""
        return f"since <> {self._marks[index]}{only}"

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


def ids_in(held: str | Sequence[str] | None) -> Sequence[str]:
    """What the field of a `Reference` holds."""
    return (held,) if isinstance(held, str) else held or ()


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
