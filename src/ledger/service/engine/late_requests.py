"""What was said before an erasure, and waited, goes with that erasure."""

from collections.abc import Sequence

from ledger.store.db.database import Connection
from ledger.store.log.tenants import Head
from ledger.store.tables import erased_users
from ledger.wire.errors import ErasedError
from ledger.wire.time import Time


def require_unerased(
    connection: Connection,
    head: Head,
    user_id: str | None,
    arguments: Sequence[object],
    said_at: Time,
) -> None:
    thread = getattr(arguments[-1], "thread", None) if arguments else None
    if user_id and erased_users.erased_since(connection, head, user_id, thread, said_at.micros):
        raise ErasedError("its user or thread has been erased since", field="Ledger-Said-At")
