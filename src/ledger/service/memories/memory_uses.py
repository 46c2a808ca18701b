"""Uses that do not strengthen a memory, but keep consolidation away from it."""

from collections.abc import Iterable, Sequence

from ledger.domain.memories import consolidation as rules
from ledger.projections.decisions.citations import cited_after
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.process import faults
from ledger.store.models.view import View
from ledger.store.tables import memory_uses
from ledger.wire.errors import UnavailableError
from ledger.wire.memories import Memory
from ledger.wire.time import DAY, Time


def note_served(ledger: Ledger, caller: Caller, memories: Iterable[Memory]) -> None:
    """Only memories at risk are noted, and once a day, so nearly every read stays a read."""
    tenant_id, now = caller.credential.tenant_id, Time.from_micros(ledger.clock())
    at_risk = [one.position for one in memories if rules.may_go_soon(one, now)]
    if not at_risk:
        return
    try:
        with ledger.database.read() as connection:
            noted = memory_uses.since(connection, tenant_id, at_risk, now.micros - DAY)
        if new := set(at_risk) - noted:
            with ledger.database.write() as connection:
                memory_uses.note(connection, tenant_id, new, now.micros)
    except UnavailableError as error:
        faults.report(error, job="memory_uses")


def unused(view: View, memories: Sequence[Memory]) -> list[Memory]:
    """Those that nobody in the tenant has lately been served, or has cited in a decision."""
    if not memories:
        return []
    start = view.now.micros - rules.GRACE
    positions = [one.position for one in memories]
    # A note stands for the uses of the day that follows it too.
    served = memory_uses.since(view.connection, view.head.tenant_id, positions, start - DAY)
    cited = cited_after(
        view,
        [one.id for one in memories],
        view.last_position_at(Time.from_micros(start)),
    )
    return [one for one in memories if one.position not in served and one.id not in cited]
