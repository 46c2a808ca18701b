"""Retract imported memories at the time that their first system set for them."""

from collections.abc import Iterator

from ledger.domain.memories import memories as rules
from ledger.projections.importing import imports as model
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.service.memories import summaries
from ledger.store.log import tenants

EXPIRED = "expired"

_AT_ONCE = 500


def due(ledger: Ledger) -> list[str]:
    """The tenants that have a memory to retract."""
    with ledger.database.read() as connection:
        return [
            head.name
            for head in tenants.every(connection)
            if model.expired(
                ledger.catalog.target(connection, head, model.PROJECTION), ledger.clock(), 1
            )
        ]


def expire_all(ledger: Ledger) -> Iterator[None]:
    for tenant in due(ledger):
        while ledger.run(ledger.local(tenant), _expire).value == _AT_ONCE:
            yield
        yield


@writes("expiries.expire")
def _expire(write: Write) -> int:
    records = model.expired(write.view().target(model.PROJECTION), write.now.micros, _AT_ONCE)
    unit = write.unit(MEMORIES)
    for record in records:
        unit.want_record(record)
    for record in records:
        memory = unit.at(record)
        assert memory is not None
        write.emit([rules.set_expiry(memory, None)])
        summaries.retract(write, memory, EXPIRED)
    return len(records)
