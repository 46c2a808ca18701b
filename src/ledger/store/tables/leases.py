"""Leases, so that a job runs on one worker at a time. A lease ends by itself if its holder dies."""

import sqlalchemy as sa

from ledger.store.db.database import Database
from ledger.store.db.schema import leases

_TAKE = sa.text(
    "INSERT INTO leases VALUES (:name, :holder, :end) ON CONFLICT (name) DO UPDATE "
    "SET holder = excluded.holder, expires_at = excluded.expires_at "
    "WHERE leases.holder = excluded.holder OR leases.expires_at <= :now RETURNING holder"
)
_RELEASE = sa.delete(leases).where(
    leases.c.name == sa.bindparam("lease"), leases.c.holder == sa.bindparam("by")
)


def take(database: Database, name: str, holder: str, now: int, duration_micros: int) -> bool:
    """Take the lease or extend it. False if another holds it."""
    with database.write() as connection:
        end = now + duration_micros
        return bool(connection.run(_TAKE, name=name, holder=holder, now=now, end=end))


def release(database: Database, name: str, holder: str) -> None:
    with database.write() as connection:
        connection.run(_RELEASE, lease=name, by=holder)
