"""When each fading memory was last served. Reading adds nothing to the log, so it is noted here."""

from collections.abc import Sequence

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import key, metadata, required
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import TENANT, one_of

memory_uses = sa.Table(
    "memory_uses", metadata, key("tenant_id"), key("memory"), required("used_at")
)

_u = memory_uses.c
_SINCE = sa.select(_u.memory).where(_u.tenant_id == TENANT, _u.used_at > sa.bindparam("since"))
_FORGET = sa.delete(memory_uses).where(_u.tenant_id == TENANT, one_of(_u.memory, "memories"))


def since(connection: Connection, tenant_id: int, memories: Sequence[int], time: int) -> set[int]:
    """Those of these memories that were noted after this time."""
    statement = seeking(connection, _SINCE, "memory")
    rows = connection.run(statement, tenant=tenant_id, keys=sorted(set(memories)), since=time)
    return {memory for (memory,) in rows}


def note(connection: Connection, tenant_id: int, memories: set[int], now: int) -> None:
    # In order, so that two transactions cannot wait for each other.
    connection.upsert(memory_uses, [(tenant_id, one, now) for one in sorted(memories)])


def forget(connection: Connection, tenant_id: int, records: Sequence[int]) -> None:
    connection.run(_FORGET, tenant=tenant_id, memories=list(records))
