"""The name and key under which a tenant's log is signed, and the last checkpoint signed."""

from typing import NamedTuple

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, optional, required
from ledger.store.db.sql import TENANT, TEXT

origins = sa.Table(
    "origins",
    metadata,
    key("tenant_id"),
    required("origin", TEXT),
    required("verifier_key", TEXT),
    optional("checkpoint", TEXT),
)


class Origin(NamedTuple):
    origin: str
    verifier_key: str
    checkpoint: str | None = None


_READ = sa.select(*(origins.c[name] for name in Origin._fields)).where(
    origins.c.tenant_id == TENANT
)


def find(connection: Connection, tenant_id: int) -> Origin | None:
    rows = connection.run(_READ, tenant=tenant_id)
    return Origin._make(rows[0]) if rows else None


def put(connection: Connection, tenant_id: int, origin: Origin) -> None:
    """The caller holds the head."""
    connection.upsert(origins, [(tenant_id, *origin)])
