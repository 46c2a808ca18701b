"""Which of a ledger's jobs a process runs."""

from typing import Literal

from ledger.service.engine import rebuilds
from ledger.service.engine.ledger import Job, Ledger
from ledger.service.engine.scheduler import Scheduler

Host = Literal["server", "application", "assistant"]
"""The process that runs jobs: a server, a program with an embedded ledger, or MCP over stdio."""


def jobs_of(ledger: Ledger, host: Host = "server") -> list[Job]:
    """A shared database may have its server elsewhere, and the signing key is with that server.

    So there an application signs nothing, and an assistant leaves every job to the server.

    Webhooks are left to the server too, and an assistant never calls them. Its settings are its
    own, so it might refuse a host that the server allows.
    """
    jobs = [job for capability in ledger.capabilities for job in capability.jobs(ledger.settings)]
    if host == "server":
        return jobs
    if ledger.settings.database_url is None:
        return [job for job in jobs if host == "application" or job.name != "webhooks"]
    if host == "assistant":
        return []
    return [job for job in jobs if job.name not in ("checkpoints", "webhooks")]


def start_jobs(ledger: Ledger, host: Host = "server") -> Scheduler:
    jobs = jobs_of(ledger, host)
    if jobs:
        rebuilds.begin_upgrades(ledger)
    scheduler = Scheduler(ledger, jobs)
    scheduler.start()
    return scheduler
