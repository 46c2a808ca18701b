"""Reading the log. Appending is in `tail.py`."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ledger.domain.events import SALT_BYTES, Entry, body_hash
from ledger.store.database import Connection
from ledger.store.schema import events
from ledger.store.sql import TENANT, Row, number, one_of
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
_OF_TENANT = _e.tenant_id == TENANT
_STORED = sa.select(*(_e[name] for name in Stored._fields)).where(_OF_TENANT)
_RANGE = _STORED.where(
    _e.position > sa.bindparam("after"), _e.position <= sa.bindparam("upto")
).order_by(_e.position)
_RANGE_OF_TYPES = _RANGE.where(one_of(_e.type, "types"))
_AT = _STORED.where(one_of(_e.position, "positions")).order_by(_e.position)
_LATER_OF_RECORDS = (
    sa.select(_e.position)
    .where(_OF_TENANT, one_of(_e.record, "records"), _e.record != _e.position)
    .order_by(_e.record)
)
_TIME_OF = sa.select(_e.recorded_at).where(_OF_TENANT, _e.position == sa.bindparam("position"))
_LAST_AT = (
    sa.select(_e.position)
    .where(_OF_TENANT, _e.recorded_at > number(0), _e.recorded_at <= sa.bindparam("time"))
    .order_by(_e.recorded_at.desc(), _e.position.desc())
    .limit(number(1))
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


def between(
    connection: Connection,
    tenant_id: int,
    after: int,
    upto: int,
    types: Sequence[str] | None = None,
) -> list[Stored]:
    if types is None:
        rows = connection.run(_RANGE, tenant=tenant_id, after=after, upto=upto)
    else:
        rows = connection.run(
            _RANGE_OF_TYPES, tenant=tenant_id, after=after, upto=upto, types=list(types)
        )
    return list(map(Stored._make, rows))


def stream(connection: Connection, tenant_id: int, after: int, upto: int) -> Iterator[Stored]:
    """As `between`, in bounded memory."""
    for start in range(after, upto, _CHUNK_EVENTS):
        yield from between(connection, tenant_id, start, min(start + _CHUNK_EVENTS, upto))


def at(connection: Connection, tenant_id: int, positions: Sequence[int]) -> list[Stored]:
    rows = connection.run(_AT, tenant=tenant_id, positions=list(positions))
    return list(map(Stored._make, rows))


def positions_of(connection: Connection, tenant_id: int, records: Sequence[int]) -> list[int]:
    """Every event of these records, in order."""
    later = connection.run(_LATER_OF_RECORDS, tenant=tenant_id, records=list(records))
    return sorted([*records, *(position for (position,) in later)])


def time_of(connection: Connection, tenant_id: int, position: int) -> int:
    return int(connection.run(_TIME_OF, tenant=tenant_id, position=position)[0][0])


def last_position_at(connection: Connection, tenant_id: int, time: int) -> int:
    rows = connection.run(_LAST_AT, tenant=tenant_id, time=time)
    return rows[0][0] if rows else 0


def blank(connection: Connection, tenant_id: int, positions: Sequence[int]) -> None:
    """The one change that the database allows."""
    connection.run(_BLANK, tenant=tenant_id, positions=list(positions))
