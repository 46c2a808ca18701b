from ledger.service import grants
from ledger.service.ledger import Ledger
from ledger.service.scheduler import Job


def jobs_of(ledger: Ledger) -> list[Job]:
    return [Job("grants", 3600, grants.expire)]
