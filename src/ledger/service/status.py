"""How far the log, the read models and the embeddings have come."""

from msgspec.structs import replace

from ledger.projections.embeddings import PROJECTION
from ledger.service import embeddings, rebuilds
from ledger.service.callers import Caller
from ledger.service.embedder import Embedder
from ledger.service.ledger import Ledger
from ledger.service.use_cases import Reply, task
from ledger.wire.log import LedgerStatus, ProjectionStatus


@task()
def status(ledger: Ledger, caller: Caller) -> Reply[LedgerStatus]:
    """Read the head's position, how far each read model has come, and how the embedder stands."""
    with ledger.view(caller) as view:
        known: LedgerStatus = rebuilds.status.function(view)
        waiting = embeddings.waiting(ledger, view.connection, view.head, 1)
    embedder = ledger.part(Embedder).status(view.head.tenant_id)
    if waiting:
        error = embedder.reason if embedder.state == "failed" else None
        known.projections[PROJECTION.name] = ProjectionStatus(
            waiting[0].position - 1, "failed" if error else "catching_up", error=error
        )
    return Reply(replace(known, embedder=embedder), view.position)
