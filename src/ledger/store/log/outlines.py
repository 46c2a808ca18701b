"""Finding events in the log without reading their bodies."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import BY_TYPE, events
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import INTEGER, TENANT, number


class Outline(NamedTuple):
    """The part of an event's header by which it is chosen."""

    position: int
    record: int
    type: str
    recorded_at: int


_e = events.c
_AFTER = sa.bindparam("after", type_=INTEGER)
_TYPE: sa.BindParameter[str] = sa.bindparam("named")
_ALL = sa.select(*(_e[name] for name in Outline._fields)).where(_e.tenant_id == TENANT)
_BETWEEN = _ALL.where(_e.position > _AFTER, _e.position <= sa.bindparam("upto", type_=INTEGER))
# The sum keeps the planner off the index of positions.
_LATER = _ALL.where(_e.record != _e.position, _e.position + number(0) > _AFTER)
# So does asking for a range of types. With `=`, it may walk the log in search of a rare one.
_OF_TYPE = (
    sa.select(_e.position)
    .where(
        _e.tenant_id == TENANT,
        sa.text(BY_TYPE),
        sa.tuple_(_e.type, _e.position) > sa.tuple_(_TYPE, _AFTER),
        _e.type <= _TYPE,
    )
    .order_by(_e.type, _e.position)
    .limit(sa.bindparam("most", type_=INTEGER))
)


def between(connection: Connection, tenant_id: int, after: int, upto: int) -> list[Outline]:
    rows = connection.run(_BETWEEN, tenant=tenant_id, after=after, upto=upto)
    return sorted(map(Outline._make, rows))


def at(connection: Connection, tenant_id: int, positions: Sequence[int]) -> list[Outline]:
    if not positions:
        return []
    each = seeking(connection, _ALL, "position")
    return sorted(map(Outline._make, connection.run(each, tenant=tenant_id, keys=list(positions))))


def of_records(
    connection: Connection, tenant_id: int, records: Sequence[int], after: int
) -> list[Outline]:
    """The events of these records that come after a position, in no order."""
    if not records:
        return []
    each = seeking(connection, _LATER, "record")
    later = connection.run(each, tenant=tenant_id, keys=list(records), after=after)
    firsts = at(connection, tenant_id, [record for record in records if record > after])
    return [*firsts, *map(Outline._make, later)]


def positions_of_types(
    connection: Connection, tenant_id: int, types: Sequence[str], after: int, most: int
) -> list[int]:
    """The first of these types after a position, in order."""
    each = [{"tenant": tenant_id, "named": name, "after": after, "most": most} for name in types]
    found = connection.run_each(_OF_TYPE, each)
    return sorted(position for rows in found for (position,) in rows)[:most]
