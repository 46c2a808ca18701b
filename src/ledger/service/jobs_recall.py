from ledger.service import consolidation, embeddings
from ledger.service.embedder import Embedder
from ledger.service.ledger import Ledger
from ledger.service.scheduler import Job


def jobs_of(ledger: Ledger) -> list[Job]:
    jobs = []
    if ledger.part(Embedder).model is not None:
        jobs.append(Job("embeddings", 0.5, embeddings.follow, due=embeddings.lagging))
    if hours := ledger.settings.consolidate_every_hours:
        jobs.append(Job("consolidation", 3600 * hours, consolidation.consolidate_all))
    return jobs
