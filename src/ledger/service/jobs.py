"""Every scheduled job."""

from collections.abc import Iterator
from contextlib import suppress

from ledger.service import erasure, followers, jobs_audit, jobs_knowledge, jobs_recall, rebuilds
from ledger.service.ledger import Ledger
from ledger.service.scheduler import Job, Scheduler
from ledger.store import receipts, tenants
from ledger.wire.errors import ServerError


def jobs_of(ledger: Ledger) -> list[Job]:
    return [
        Job("rebuilds", 0.5, _rebuild, due=rebuilds.waiting),
        Job("scrub", 5, _scrub, due=erasure.unscrubbed),
        Job("receipts", 3600, _expire_receipts),
        Job("followers", 1, followers.follow, due=followers.lagging),
        *jobs_audit.jobs_of(ledger),
        *jobs_knowledge.jobs_of(ledger),
        *jobs_recall.jobs_of(ledger),
    ]


def start_jobs(ledger: Ledger) -> Scheduler:
    rebuilds.begin_upgrades(ledger)
    scheduler = Scheduler(ledger, jobs_of(ledger))
    scheduler.start()
    return scheduler


def _rebuild(ledger: Ledger) -> Iterator[object]:
    for build in rebuilds.waiting(ledger):
        # One that fails is reported and shows in status. The others go on.
        with suppress(ServerError):
            yield from rebuilds.work_on(ledger, build)


def _scrub(ledger: Ledger) -> Iterator[object]:
    yield erasure.scrub(ledger)


def _expire_receipts(ledger: Ledger) -> Iterator[None]:
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    for head in heads:
        with ledger.database.write() as connection:
            receipts.expire(connection, head.tenant_id, ledger.clock())
        yield
