"""The names of the restore notes that this database has obeyed. A restore rolls them back too."""

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata
from ledger.store.db.sql import TENANT, TEXT

applied_notes = sa.Table("applied_notes", metadata, key("tenant_id"), key("name", TEXT))

_OF_TENANT = applied_notes.c.tenant_id == TENANT
_NAMES = sa.select(applied_notes.c.name).where(_OF_TENANT)


def names(connection: Connection, tenant_id: int) -> set[str]:
    return {name for (name,) in connection.run(_NAMES, tenant=tenant_id)}


def add(connection: Connection, tenant_id: int, name: str) -> None:
    connection.upsert(applied_notes, [(tenant_id, name)])


def clear(connection: Connection, tenant_id: int) -> None:
    connection.run(sa.delete(applied_notes).where(_OF_TENANT), tenant=tenant_id)
