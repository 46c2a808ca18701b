"""When users and their threads were erased, so that a write which waited cannot bring them back.

Each erasure leaves a row in `tombstones`: a keyed hash, followed by the time as 16 hex digits.
"""

import sqlalchemy as sa

from ledger.domain.core.validity import FOREVER
from ledger.store.db.database import Connection
from ledger.store.db.schema import tombstones
from ledger.store.db.sql import TENANT
from ledger.store.log.tenants import Head

_BETWEEN = sa.select(tombstones.c.hash).where(
    tombstones.c.tenant_id == TENANT,
    tombstones.c.hash >= sa.bindparam("first"),
    tombstones.c.hash <= sa.bindparam("last"),
)


def hash_of(head: Head, user_id: str, thread: str | None = None) -> str:
    name = f"user\0{user_id}" if thread is None else f"thread\0{user_id}\0{thread}"
    return head.keyed_hash(name.encode())


def hash_of_subject(head: Head, subject: str) -> str:
    """For a subject that was erased for one user, and may be another's too."""
    return head.keyed_hash(f"subject\0{subject}".encode())


def bury(connection: Connection, tenant_id: int, hashed: str, time: int) -> None:
    connection.upsert(tombstones, [(tenant_id, _row(hashed, time))])


def erased_since(
    connection: Connection, head: Head, user_id: str, thread: str | None, time: int
) -> bool:
    """Whether the user, or this thread of theirs, was erased at or after the time."""
    for hashed in {hash_of(head, user_id), hash_of(head, user_id, thread)}:
        first, last = _row(hashed, time), _row(hashed, FOREVER)
        if connection.run(_BETWEEN, tenant=head.tenant_id, first=first, last=last):
            return True
    return False


def last_erased(connection: Connection, head: Head, hashed: str) -> int | None:
    first, last = _row(hashed, 0), _row(hashed, FOREVER)
    rows = connection.run(_BETWEEN, tenant=head.tenant_id, first=first, last=last)
    return max((int(row.removeprefix(hashed), 16) for (row,) in rows), default=None)


def _row(hashed: str, time: int) -> str:
    return f"{hashed}{max(time, 0):016x}"
