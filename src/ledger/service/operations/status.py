"""How far the log, the read models, the embeddings and the subscriptions have come."""

from msgspec.structs import replace

from ledger.domain.core.scope import WHOLE_TENANT
from ledger.projections.search.embeddings import PROJECTION
from ledger.service.core import subscriptions
from ledger.service.engine import rebuilds
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, serves
from ledger.service.extraction.waiting import status as extractor_status
from ledger.service.search import embeddings
from ledger.wire import endpoints
from ledger.wire.log import LedgerStatus, ProjectionStatus

_MOST_NAMED = 10


@serves(endpoints.STATUS)
@task()
def status(ledger: Ledger, caller: Caller) -> Reply[LedgerStatus]:
    """Read the head's position, and how the read models, models and subscriptions stand."""
    with ledger.view(caller) as view:
        known = replace(rebuilds.status.function(view), extractor=extractor_status(view))
        if caller.scope == WHOLE_TENANT:
            known.subscriptions.update({one.name: one for one in subscriptions.standing(view)})
        waiting = embeddings.waiting(ledger, view.connection, view.head, 1)
        refused = [one.id for one in embeddings.refused(ledger, view)]
    embedder = ledger.embedder.status(view.head.tenant_id)
    own = replace(known.projections[PROJECTION.name], error=_naming(refused))
    if waiting and embedder.state == "failed":
        own = ProjectionStatus(waiting[0].position - 1, "failed", error=embedder.reason)
    elif waiting:
        own = ProjectionStatus(waiting[0].position - 1, "catching_up", error=_naming(refused))
    if waiting or refused:
        known.projections[PROJECTION.name] = own
    return Reply(replace(known, embedder=embedder), view.position)


def _naming(refused: list[str]) -> str | None:
    if not refused:
        return None
    ids = ", ".join(refused[:_MOST_NAMED]) + (" and more" if refused[_MOST_NAMED:] else "")
    return f"found by keyword alone, since the embedder refused the text: {ids}"
