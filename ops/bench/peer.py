"""The peer: `eventsourcing`, in process, with its default settings and durable commits."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate

_BATCH = 1000


class Belief(Aggregate):
    def __init__(self, subject: str, predicate: str, value: str, confidence: float) -> None:
        self.claim = (subject, predicate, value, confidence)


class Peer:
    def __init__(self, home: Path, database_url: str | None) -> None:
        if database_url is None:
            env = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": f"{home}/peer.db"}
        else:
            url = urlsplit(database_url)
            env = {
                "PERSISTENCE_MODULE": "eventsourcing.postgres",
                "POSTGRES_DBNAME": url.path[1:],
                "POSTGRES_HOST": str(url.hostname),
                "POSTGRES_PORT": str(url.port),
                "POSTGRES_USER": str(url.username),
                "POSTGRES_PASSWORD": url.password or "none",
            }
        self.app = Application(env)
        self._numbers = count()

    def single_rate(self, seconds: float) -> float:
        """Events a second, one a save, at the better of 1 and 32 threads."""
        return max(self._rate(seconds, 1, threads) for threads in (1, 32))

    def batch_rate(self, seconds: float) -> float:
        return self._rate(seconds, _BATCH, 1)

    def read_rate(self, events: int) -> float:
        """Events read and decoded a second, in the pages that a projection would take."""
        while (self.app.recorder.max_notification_id() or 0) < events:
            self._save(_BATCH)
        started, last, read = time.monotonic(), 0, 0
        while read < events:
            page = self.app.recorder.select_notifications(last + 1, _BATCH)
            read += len([self.app.mapper.to_domain_event(one) for one in page])
            last = page[-1].id
        return read / (time.monotonic() - started)

    def _save(self, events: int) -> None:
        numbers = [next(self._numbers) for _ in range(events)]
        self.app.save(
            *(
                Belief(f"item:{n // 10}", f"note{n % 10}", f"seen at stall {n}", 0.9)
                for n in numbers
            )
        )

    def _rate(self, seconds: float, events: int, threads: int) -> float:
        started = time.monotonic()

        def work(_thread: int) -> int:
            saved = 0
            while time.monotonic() - started < seconds:
                self._save(events)
                saved += events
            return saved

        with ThreadPoolExecutor(threads) as pool:
            return sum(pool.map(work, range(threads))) / (time.monotonic() - started)
