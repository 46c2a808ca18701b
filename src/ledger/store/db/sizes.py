"""How much is read at once, where a count of records or events says little about their bytes."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

import sqlalchemy as sa

from ledger.store.db.database import Connection
from ledger.store.db.schema import events
from ledger.store.db.seeks import seeking
from ledger.store.db.sql import TENANT

PAGE_BYTES = 2 * 1024 * 1024
"""Of the records or events in a page that has a cursor."""
PIECE_BYTES = 256 * 1024
"""Of the events in one piece of a stream or an export."""

# Neither database reads a value to give its length.
_BODIES = sa.select(events.c.position, sa.func.length(events.c.body)).where(
    events.c.tenant_id == TENANT
)


def fitting(sizes: Iterable[int], budget: int) -> int:
    """How many fit, from the first on. One always does."""
    return max(len(list(takewhile(lambda total: total <= budget, accumulate(sizes)))), 1)


def events_within(
    connection: Connection, tenant_id: int, positions: Sequence[int], budget: int
) -> Sequence[int]:
    """The first of these positions, as far as their bodies fit."""
    statement = seeking(connection, _BODIES, "position")
    rows = connection.run(statement, tenant=tenant_id, keys=list(positions))
    sizes = {row[0]: row[1] for row in rows}
    return positions[: fitting((sizes.get(one) or 0 for one in positions), budget)]
