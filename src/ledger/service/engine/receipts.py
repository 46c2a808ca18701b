"""The job that deletes old idempotency receipts."""

from collections.abc import Iterator

from ledger.service.engine.ledger import Ledger
from ledger.store.log import receipts, tenants


def expire(ledger: Ledger) -> Iterator[None]:
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    for head in heads:
        with ledger.database.write() as connection:
            receipts.expire(connection, head.tenant_id, ledger.clock())
        yield
