"""Queries on a record table. Each is bound to a scope and a position from the start."""

import re
from collections.abc import Callable, Collection, Sequence
from copy import copy
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, Generic, NamedTuple, Self

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import array

from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.store.db.seeks import merging, seeking
from ledger.store.db.sizes import PAGE_BYTES, fitting
from ledger.store.db.sql import INTEGER, TEXT, Condition, Row, number, one_of
from ledger.store.models.projection import Target
from ledger.store.models.records import COMMON, CURRENT, R, RecordTable
from ledger.wire.common import Page
from ledger.wire.errors import ValidationError

POSITION = sa.bindparam("position", type_=INTEGER)
SCOPE_USER: sa.BindParameter[str] = sa.bindparam("scope_user")
SCOPE_AGENT: sa.BindParameter[str] = sa.bindparam("scope_agent")

_Expression = sa.ColumnElement[Any]
_USER_AND_COMMON: list[_Expression] = [SCOPE_USER, sa.literal_column(f"'{COMMON}'")]
_ANY_SIZE = 2**31
_FEW = 50
_REACH = 10
"""For each row of a page, so many of the latest records are tried."""
_CURSOR = re.compile(r"(-?[0-9]{1,18})_([0-9]{1,18})")


def scope_filter(table: sa.FromClause, *, user: bool, agent: bool, common: bool) -> list[Condition]:
    """`Scope.sees`, as SQL. The parameters are `scope_user` and `scope_agent`."""
    c = table.c
    conditions: list[Condition] = []
    if user and common:
        conditions.append(c.user_id.in_(_USER_AND_COMMON))
    elif user:
        conditions.append(c.user_id == SCOPE_USER)
    agent_filter = [sa.or_(c.agent_id.is_(None), c.agent_id == SCOPE_AGENT)] if agent else []
    return [*conditions, *agent_filter]


def version_filter(table: sa.FromClause, *, past: bool) -> list[Condition]:
    if past:
        return [table.c.since <= POSITION, table.c.until > POSITION]
    return [table.c.until == number(CURRENT)]


def read_cursor(cursor: str) -> tuple[int, int]:
    match = _CURSOR.fullmatch(cursor)
    if match is None:
        raise ValidationError("is not a `next_cursor` of this list", field="cursor")
    return int(match[1]), int(match[2])


def write_cursor(order: int, record: int = 0) -> str:
    return f"{order}_{record}"


class _Shape(NamedTuple):
    """A query without its values: the key under which its statement is kept."""

    table: RecordTable[Any]
    user: bool
    agent: bool
    past: bool
    comparisons: tuple[tuple[str, str], ...]
    conditions: tuple[Condition, ...]
    rather: str | None
    through: str | None
    dialect: str


class Rows(Generic[R]):
    """A query on a record table.

    Expressions given to `filter` and `values` should be constants, so that they compile once.
    """

    def __init__(
        self, table: RecordTable[R], target: Target, scope: Scope, position: int, past: bool
    ) -> None:
        self._table = table
        self._target = target
        self._scope = scope
        self._past = past
        self._rather: str | None = None
        self._through: str | None = None
        self._comparisons: list[tuple[str, str]] = []
        self._conditions: list[Condition] = []
        self._parameters: dict[str, Any] = {
            "scope_user": scope.user_id,
            "scope_agent": scope.agent_id,
            "position": position,
        }

    def where(self, **equal: object) -> Self:
        """Columns that must have these values. None leaves a column free."""
        for column, value in equal.items():
            self._compare(column, "=", value)
        return self

    def among(self, column: str, values: Sequence[object]) -> Self:
        return self._compare(column, "in", list(dict.fromkeys(values)))

    def between(self, column: str, start: int | str | None, end: int | str | None) -> Self:
        """From `start` up to, but without, `end`."""
        return self._bound(column, ">=", start, max)._bound(column, "<", end, min)

    def near(self, project: str | None) -> Self:
        """Those of this project or of none. None leaves the project free."""
        if project is None:
            return self
        return self.filter(_in_project_or_none(self._table), near=project)

    def filter(self, condition: Condition, **parameters: object) -> Self:
        self._conditions.append(condition)
        self._parameters |= parameters
        return self

    def rather(self, index: str) -> Self:
        """Use this index in place of an earlier one that starts with the same column."""
        self._rather = index
        return self

    def through(self, index: str) -> Self:
        """Use this index, whatever is known. One that holds `only` some rows gives only those."""
        self._through = index
        return self

    def first(self) -> R | None:
        found = self.all(limit=1)
        return found[0] if found else None

    def all(self, *, order: str = "record", limit: int | None = None) -> list[R]:
        """Newest first, by the column `order`."""
        return [self._table.decode(row[0]) for row in self._newest(order, limit, None)]

    def pinned_first(self, limit: int) -> list[R]:
        """The newest pinned, then the newest others, of one user. It needs an index `pinned`."""
        found = self.copy().through("pinned").all(limit=limit)
        return found + self.copy().where(pinned=0).all(limit=limit - len(found))

    def copy(self) -> Self:
        """To narrow it without narrowing this one."""
        other = copy(self)
        other._comparisons, other._conditions = [*self._comparisons], [*self._conditions]
        other._parameters = {**self._parameters}
        return other

    def at(self, records: Sequence[int]) -> list[R]:
        """Those of these records that match, in no order."""
        statement = seeking(self._target.connection, _select_states(self._shape()), "record")
        rows = self._target.run(statement, **self._parameters, keys=sorted(set(records)))
        return [self._table.decode(row[0]) for row in rows]

    def page(
        self, cursor: str | None, limit: int, *, order: str = "record", unsorted: bool = False
    ) -> Page[R]:
        """It ends early at `PAGE_BYTES`. A record over its share of those is read only if shown.

        unsorted: the index that finds these does not have them in the order of `record`.
        """
        below = read_cursor(cursor) if cursor else None
        read = self._newest_of_unsorted if unsorted else partial(self._newest, order)
        rows = read(limit + 1, below, PAGE_BYTES // limit)
        shown, decode = rows[:limit], self._table.decode
        if any(row[0] is None for row in shown):
            shown = self._newest(order, fitting((row[3] for row in shown), PAGE_BYTES), below)
        following = write_cursor(*shown[-1][1:3]) if len(rows) > len(shown) else None
        return Page([decode(row[0]) for row in shown], following)

    def values(
        self,
        *columns: _Expression,
        group_by: tuple[_Expression, ...] = (),
        order_by: tuple[_Expression, ...] = (),
        limit: int | None = None,
        along: str = "record",
    ) -> list[Row]:
        """Where no column's value is known, it walks the index that starts with `along`."""
        limited = limit is not None
        statement = _select_values(self._shape(), columns, group_by, order_by, limited, along)
        return self._target.run(statement, **self._parameters, row_limit=limit)

    def greatest(self, column: str, limit: int) -> list[int]:
        """The column's values, from the greatest down."""
        order = _descending(self._table, column)
        found = self.values(self._table.c[column], order_by=order, limit=limit, along=column)
        return [value for (value,) in found]

    def count(self) -> int:
        return int(self.values(_COUNT)[0][0])

    def exceeds(self, count: int) -> bool:
        """Whether there are more than so many. It stops counting there."""
        return len(self.values(self._table.c.record, limit=count + 1)) > count

    def _compare(self, column: str, operator: str, value: object) -> Self:
        if value is not None:
            self._parameters[f"p{len(self._comparisons)}"] = value
            self._comparisons.append((column, operator))
        return self

    def _bound(
        self, column: str, operator: str, value: object, tighter: Callable[..., Any]
    ) -> Self:
        """Of two bounds on one side, SQLite might seek by the looser. So only one is stated."""
        if value is None or (column, operator) not in self._comparisons:
            return self._compare(column, operator, value)
        name = f"p{self._comparisons.index((column, operator))}"
        self._parameters[name] = tighter(self._parameters[name], value)
        return self

    def _newest_of_unsorted(
        self, limit: int, below: tuple[int, int] | None, share: int
    ) -> list[Row]:
        """A few are sorted here. Of many, a page is likely among the owner's latest records."""
        few = limit + _FEW
        found = self._newest("record", few, below, share * limit // few, ordered=False)
        if len(found) < few:
            return sorted(found, key=itemgetter(2), reverse=True)[:limit]
        user_id = self._scope.user_id
        if ("user_id", "=") in self._comparisons:
            user_id = self._parameters[f"p{self._comparisons.index(('user_id', '='))}"]
        position = self._parameters["position"]
        owned = Rows(self._table, self._target, WHOLE_TENANT, position, self._past)
        owned.where(user_id=user_id).between("record", None, below[1] if below else position + 1)
        latest = owned.greatest("record", _REACH * limit)
        recent = self.copy().through("record" if user_id is None else "user")
        recent.between("record", latest[-1] if latest else position, None)
        found = recent._newest("record", limit, below, share)
        return found if len(found) == limit else self._newest("record", limit, below, share)

    def _newest(
        self,
        order: str,
        limit: int | None,
        below: tuple[int, int] | None,
        share: int = _ANY_SIZE,
        *,
        ordered: bool = True,
    ) -> list[Row]:
        limited, continued = limit is not None, below is not None
        statement = _select_newest(self._shape(), order, limited, continued, ordered)
        below_order, below_record = below or (None, None)
        return self._target.run(
            statement,
            **self._parameters,
            row_limit=limit,
            share=share,
            below_order=below_order,
            below_record=below_record,
        )

    def _shape(self) -> _Shape:
        return _Shape(
            self._table,
            self._scope.user_id is not None,
            self._scope.agent_id is not None,
            self._past,
            tuple(self._comparisons),
            tuple(self._conditions),
            self._rather,
            self._through,
            self._target.connection.dialect.name,
        )


_COUNT = sa.func.count()
_LIMIT = sa.bindparam("row_limit", type_=INTEGER)


@lru_cache(maxsize=1024)
def _select_states(shape: _Shape) -> sa.Select[Any]:
    return sa.select(shape.table.c.state).where(*_conditions(shape, "record"))


@lru_cache(maxsize=1024)
def _in_project_or_none(table: RecordTable[Any]) -> Condition:
    return sa.or_(table.c.project.is_(None), table.c.project == sa.bindparam("near", type_=TEXT))


@lru_cache(maxsize=1024)
def _descending(table: RecordTable[Any], column: str) -> tuple[_Expression, ...]:
    return (table.c[column].desc(),)


@lru_cache(maxsize=1024)
def _select_newest(
    shape: _Shape, order: str, limited: bool, continued: bool, ordered: bool
) -> sa.Select[Any]:
    c = shape.table.c
    keys = [c.record] if order == "record" else [c[order], c.record]
    size = sa.func.length(c.state)
    state = sa.case((size <= sa.bindparam("share", type_=INTEGER), c.state))
    bounds = [c.record <= POSITION] if shape.past else []  # So no later record is walked past.
    if continued:
        below_order = sa.bindparam("below_order", type_=INTEGER)
        below_record = sa.bindparam("below_record", type_=INTEGER)
        bounds += [c[order] <= below_order, sa.or_(c[order] < below_order, c.record < below_record)]
    return _select_values(
        shape._replace(conditions=(*shape.conditions, *bounds)),
        (state, c[order].label("place"), c.record, size),
        (),
        tuple(key.desc() for key in keys if ordered),
        limited,
        order,
    )


@lru_cache(maxsize=1024)
def _select_values(
    shape: _Shape,
    columns: tuple[_Expression, ...],
    group_by: tuple[_Expression, ...],
    order_by: tuple[_Expression, ...],
    limited: bool,
    along: str,
) -> sa.Select[Any]:
    table, limit = shape.table.table, _LIMIT if limited else None
    index = shape.through or _best_index(shape, along)
    lists = _lists_to_seek(shape, index)
    conditions = _conditions(shape, index, sought=lists)
    query = sa.select(*columns).group_by(*group_by).order_by(*order_by).limit(limit)
    if not lists:
        return query.select_from(table).where(*conditions)
    rows = sa.select(table).where(*conditions)
    if limited and order_by and not group_by:
        rows = rows.order_by(*order_by).limit(limit)
    return merging(rows, {table.c[column]: values for column, values in lists.items()}, query)


def _conditions(shape: _Shape, index: str, sought: Collection[str] = ()) -> list[Condition]:
    """A column that is `sought` is not compared with its first list again."""
    table = shape.table
    comparisons = [
        one_of(table.c[column], f"p{place}")
        if operator == "in"
        else table.c[column].bool_op(operator)(
            sa.bindparam(f"p{place}", type_=table.c[column].type)
        )
        for place, (column, operator) in enumerate(shape.comparisons)
        if not (operator == "in" and column in sought)
        or place != shape.comparisons.index((column, "in"))
    ]
    return [
        *table.within(index),
        *version_filter(table.table, past=shape.past),
        *scope_filter(
            table.table, user=shape.user, agent=shape.agent, common=table.common is not None
        ),
        *comparisons,
        *shape.conditions,
    ]


def _lists_to_seek(shape: _Shape, index: str) -> dict[str, _Expression]:
    """The lists of values among the index's known first columns. SQLite seeks by them unasked."""
    lists: dict[str, _Expression] = {}
    for column in shape.table.indexes[index] if shape.dialect != "sqlite" else ():
        if (column, "=") in shape.comparisons or (column == "until" and not shape.past):
            continue
        if (column, "in") in shape.comparisons:
            lists[column] = sa.bindparam(f"p{shape.comparisons.index((column, 'in'))}")
        elif column != "user_id" or not shape.user:
            break
        elif shape.table.common is not None:
            lists[column] = array(_USER_AND_COMMON)
    return lists


def _best_index(shape: _Shape, order: str) -> str:
    """The first index that starts with a column of known value, else the one for the order."""
    known = {column for column, operator in shape.comparisons if operator in ("=", "in")}
    known |= {"user_id"} if shape.user else set()
    indexes = shape.table.indexes
    by_column = {columns[0]: index for index, columns in reversed(indexes.items())}
    if shape.rather is not None:
        by_column[indexes[shape.rather][0]] = shape.rather
    preferred = sorted((own[0] for own in indexes.values()), key=lambda first: first == "user_id")
    for wanted in (known, {order}):
        for column in preferred:
            if column in wanted:
                return by_column[column]
    return "record"
