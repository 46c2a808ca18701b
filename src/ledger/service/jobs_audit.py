from ledger.service import checkpoints
from ledger.service.ledger import Ledger
from ledger.service.scheduler import Job


def jobs_of(ledger: Ledger) -> list[Job]:
    return [Job("checkpoints", ledger.settings.checkpoint_interval_seconds, checkpoints.publish)]
