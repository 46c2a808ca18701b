"""Reading the log. Appending is in `running/appender.py`."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ledger.domain.core.events import SALT_BYTES, Entry, body_hash
from ledger.store.db.database import Connection
from ledger.store.db.schema import IS_KEY_CHANGE, events
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import INTEGER, TENANT, Row, number, one_of
from ledger.store.log.tenants import Head
from ledger.wire.log import EventLine
from ledger.wire.time import Time

_CHUNK_EVENTS = 1000


class Stored(NamedTuple):
    """A row of the log. An erased event has no salt and no body."""

    position: int
    record: int
    type: str
    version: int
    recorded_at: int
    body_hash: bytes
    salt: bytes | None
    body: bytes | None

    def line(self) -> EventLine:
        return EventLine(
            self.position,
            self.record,
            self.type,
            self.version,
            Time.from_micros(self.recorded_at),
            self.body_hash.hex(),
            None if self.salt is None else self.salt.hex(),
            None if self.body is None else self.body.decode(),
        )


_e = events.c
_POSITION = sa.bindparam("position", type_=INTEGER)
_OF_TENANT = _e.tenant_id == TENANT
_STORED = sa.select(*(_e[name] for name in Stored._fields)).where(_OF_TENANT)
_RANGE = _STORED.where(
    _e.position > sa.bindparam("after"), _e.position <= sa.bindparam("upto")
).order_by(_e.position)
_RANGE_OF_TYPES = _RANGE.where(one_of(_e.type, "types")).limit(sa.bindparam("most", type_=INTEGER))
_TO_PROJECT = _RANGE_OF_TYPES.with_only_columns(
    *(
        sa.null().label(name) if name in ("body_hash", "salt") else _e[name]
        for name in Stored._fields
    )
)
_LATER = sa.select(_e.position).where(_OF_TENANT, _e.record != _e.position)
# The sum keeps the planner off the index of positions.
_LATER_OF_TYPES = sa.select(_e.position, _e.record).where(
    _OF_TENANT,
    _e.record != _e.position,
    one_of(_e.type, "types"),
    _e.position + number(0) <= _POSITION,
)
_KEY_CHANGES = sa.select(_e.position).where(_OF_TENANT, sa.text(IS_KEY_CHANGE))
_TIMES_FROM = (
    sa.select(_e.recorded_at)
    .where(_OF_TENANT, _e.position >= _POSITION, _e.position <= _POSITION + number(1))
    .order_by(_e.position)
)
# Times rise with positions, so halving finds one, and no write has to keep an index of times.
_LAST_AT = sa.text(
    "WITH RECURSIVE span (low, high) AS ("
    "SELECT CAST(:low AS bigint), CAST(:high AS bigint) UNION ALL "
    "SELECT CASE WHEN recorded_at <= :time THEN position ELSE low END, "
    "CASE WHEN recorded_at <= :time THEN high ELSE position - 1 END "
    "FROM span CROSS JOIN events "
    "WHERE low < high AND tenant_id = :tenant AND position = (low + high + 1) / 2"
    ") SELECT max(low) FROM span"
)
_BLANK = (
    sa.update(events)
    .where(_OF_TENANT, one_of(_e.position, "positions"))
    .values(salt=sa.null(), body=sa.null())
)


def seal(tenant_id: int, entries: Sequence[Entry], bodies: Sequence[bytes]) -> list[Row]:
    """Salt and hash encoded bodies, and give their rows."""
    randomness = os.urandom(SALT_BYTES * len(entries))
    return [
        (
            tenant_id,
            entry.position,
            entry.record,
            entry.event.TYPE,
            entry.event.VERSION,
            entry.recorded_at.micros,
            body_hash(salt := randomness[start : start + SALT_BYTES], body),
            salt,
            body,
        )
        for entry, body, start in zip(
            entries, bodies, range(0, len(randomness), SALT_BYTES), strict=True
        )
    ]


def between(connection: Connection, tenant_id: int, after: int, upto: int) -> list[Stored]:
    return list(map(Stored._make, connection.run(_RANGE, tenant=tenant_id, after=after, upto=upto)))


def first_of_types(
    connection: Connection, tenant_id: int, after: int, upto: int, types: list[str], most: int
) -> list[Stored]:
    span = {"after": after, "upto": upto, "most": most}
    rows = connection.run(_RANGE_OF_TYPES, tenant=tenant_id, types=types, **span) if types else []
    return list(map(Stored._make, rows))


def to_project(
    connection: Connection, tenant_id: int, after: int, upto: int, types: list[str], most: int
) -> list[Row]:
    """As `first_of_types`, but quicker: plain rows, without their hashes and salts."""
    span = {"after": after, "upto": upto, "most": most}
    return connection.run(_TO_PROJECT, tenant=tenant_id, types=types, **span) if types else []


def all_to_project(connection: Connection, tenant_id: int, after: int, upto: int) -> list[Row]:
    """As `between`, but quicker: plain rows."""
    return connection.run(_RANGE, tenant=tenant_id, after=after, upto=upto)


def stream(connection: Connection, tenant_id: int, after: int, upto: int) -> Iterator[Stored]:
    """As `between`, in bounded memory."""
    for start in range(after, upto, _CHUNK_EVENTS):
        yield from between(connection, tenant_id, start, min(start + _CHUNK_EVENTS, upto))


def at(connection: Connection, tenant_id: int, positions: Sequence[int]) -> list[Stored]:
    rows = connection.run(
        seeking(connection, _STORED, "position"), tenant=tenant_id, keys=sorted(set(positions))
    )
    return sorted(map(Stored._make, rows))


def positions_of(connection: Connection, tenant_id: int, records: Sequence[int]) -> list[int]:
    """Every event of these records, in order."""
    later = connection.run(
        seeking(connection, _LATER, "record"), tenant=tenant_id, keys=sorted(set(records))
    )
    return sorted([*records, *(position for (position,) in later)])


def key_changes(connection: Connection, tenant_id: int) -> list[int]:
    """The positions at which the log's signing key changed, in no order."""
    return [position for (position,) in connection.run(_KEY_CHANGES, tenant=tenant_id)]


def last_of_types(
    connection: Connection, tenant_id: int, records: Sequence[int], types: list[str], upto: int
) -> dict[int, int]:
    """For each record that has one, the position of its last later event of these types."""
    if not records:
        return {}
    each, keys = seeking(connection, _LATER_OF_TYPES, "record"), sorted(set(records))
    rows = connection.run(each, tenant=tenant_id, keys=keys, types=types, position=upto)
    return {record: position for position, record in sorted(rows)}


def end_of_command(connection: Connection, head: Head, position: int) -> tuple[int, int]:
    """The last position of the command that this one is in, and its time."""
    if position == 0:
        return 0, 0
    [(time,), *following] = connection.run(_TIMES_FROM, tenant=head.tenant_id, position=position)
    if following != [(time,)]:
        return position, time
    return last_position_at(connection, head, time, position), time


def last_position_at(connection: Connection, head: Head, time: int, at_least: int = 0) -> int:
    if time >= head.recorded_at:
        return head.position
    span = {"low": at_least, "high": head.position}
    return int(connection.run(_LAST_AT, tenant=head.tenant_id, time=time, **span)[0][0])


def blank(connection: Connection, tenant_id: int, positions: Sequence[int]) -> None:
    """The one change that the database allows."""
    connection.run(_BLANK, tenant=tenant_id, positions=list(positions))
