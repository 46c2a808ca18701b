"""Runs jobs with APScheduler. Every worker has a scheduler; a lease lets one run each job."""

import logging
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from threading import Event

from apscheduler.schedulers.background import BackgroundScheduler

from ledger.service.engine.ledger import Job, Ledger
from ledger.service.process import faults
from ledger.store.tables import leases
from ledger.wire.time import SECOND

_LEASE_MICROS = 15 * SECOND


class Scheduler:
    def __init__(self, ledger: Ledger, jobs: Sequence[Job]) -> None:
        self._ledger = ledger
        self._stopping = Event()
        self._scheduler = BackgroundScheduler(timezone=UTC)
        # It warns at every tick that finds a long job still running, which is as intended.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        for job in jobs:
            self._scheduler.add_job(
                self.run,
                "interval",
                [job],
                # A long interval is kept by the lease, which outlives a restart.
                seconds=min(job.interval_seconds, 60),
                next_run_time=datetime.now(UTC),
                coalesce=True,
                misfire_grace_time=None,
            )

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        self._stopping.set()
        self._scheduler.shutdown()

    def run(self, job: Job) -> None:
        try:
            if job.due is None or job.due(self._ledger):
                self._run_leased(job)
        except Exception as error:
            faults.report(error, job=job.name)

    def _run_leased(self, job: Job) -> None:
        database, clock, holder = self._ledger.database, self._ledger.clock, secrets.token_hex(8)
        started = extended = clock()
        if not leases.take(database, job.name, holder, started, _LEASE_MICROS):
            return
        finished = False
        try:
            for _ in job.steps(self._ledger):
                if self._stopping.is_set():
                    return
                if clock() - extended > _LEASE_MICROS // 3:
                    extended = clock()
                    if not leases.take(database, job.name, holder, extended, _LEASE_MICROS):
                        return
            finished = True
        finally:
            if finished and job.due is None:
                rest = round(0.99 * job.interval_seconds * SECOND)
                leases.take(database, job.name, holder, started, rest)
            else:
                leases.release(database, job.name, holder)
