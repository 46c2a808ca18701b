"""Clients that write through both servers, and keep what they were told."""

import random
import time
from dataclasses import dataclass
from itertools import count
from threading import Event, Thread
from typing import Any, Literal

import httpx

from ops.faults.cluster import HTTP, TENANTS, Cluster
from ops.installation import wait_until

MARK = r"mark-\d+-\d+-"
_WRITERS = 4
_PAUSE_SECONDS = 0.15


@dataclass
class Attempt:
    """An all-or-nothing write. Each of its records holds one mark that no other has.

    fate: `unknown` while no reply has said whether it was written, or erased.
    """

    tenant: str
    marks: list[str]
    fate: Literal["unknown", "written", "erased"] = "unknown"
    position: int | None = None


class Writers:
    def __init__(self, cluster: Cluster, seed: int) -> None:
        self.attempts: list[Attempt] = []
        self.findings: list[str] = []
        self.unanswered = self.refused = 0
        self.bulk = 1
        """Multiplies the size of batches."""
        self._cluster = cluster
        self._numbers = count()
        self._acknowledged = [0] * len(cluster.servers)
        self._stopping = Event()
        self._threads = [
            Thread(target=self._write, args=[random.Random(f"{seed} {number}")], daemon=True)
            for number in range(_WRITERS)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def begin(self, tenant: str, records: int) -> Attempt:
        number = next(self._numbers)
        attempt = Attempt(tenant, [f"mark-{number}-{index}-" for index in range(records)])
        self.attempts.append(attempt)
        return attempt

    def wait_for_progress(self) -> None:
        """Until each server has acknowledged another write."""
        before = list(self._acknowledged)
        wait_until(lambda: all(map(int.__gt__, self._acknowledged, before)), "writes to go on", 300)

    def send(
        self, attempt: Attempt, path: str, body: Any, server: int = 0, *, retry: bool = True
    ) -> None:
        """With `retry`, under an idempotency key and to each server in turn, until one accepts."""
        headers = {"Authorization": f"Bearer {self._cluster.keys[attempt.tenant]}"}
        if retry:
            headers["Idempotency-Key"] = attempt.marks[0]
        while not self._is_answered(attempt, path, body, headers, server):
            if not retry or self._stopping.is_set():
                return
            server = (server + 1) % len(self._cluster.servers)
            time.sleep(_PAUSE_SECONDS / 3)

    def _is_answered(
        self, attempt: Attempt, path: str, body: Any, headers: dict[str, str], server: int
    ) -> bool:
        try:
            reply = HTTP.post(self._cluster.servers[server].url + path, json=body, headers=headers)
        except httpx.TransportError:
            self.unanswered += 1
            return False
        if reply.status_code == 503 and "retry-after" in reply.headers:
            self.refused += 1
            return False
        if reply.is_success:
            attempt.fate, attempt.position = "written", int(reply.headers["ledger-position"])
            self._acknowledged[server] += 1
        else:
            self.findings.append(f"unexpected: {path} gave {reply.status_code} {reply.text}")
        return True

    def _write(self, chance: random.Random) -> None:
        while not self._stopping.wait(chance.uniform(0, _PAUSE_SECONDS)):
            kind = chance.choice(list(_BODIES))
            size = chance.randint(2, 6) * self.bulk if kind.endswith("batch") else 1
            attempt = self.begin(chance.choice(TENANTS), size)
            items = [_BODIES[kind](mark, f"u{chance.randrange(40)}") for mark in attempt.marks]
            body = {"items": items} if size > 1 else items[0]
            self.send(attempt, kind, body, chance.randrange(2), retry=chance.random() < 0.8)


_BODIES = {
    # A role has one value at a time, so each of these supersedes another.
    "/v1/assertions": lambda mark, user: dict(subject=f"user:{user}", predicate="role", value=mark),
    "/v1/assertions/batch": lambda mark, user: dict(subject=user, predicate="saw", value=mark),
    "/v1/memories/batch": lambda mark, user: dict(user_id=user, content=mark),
    "/v1/signals": lambda mark, user: dict(user_id=user, type="concern", content=mark),
}
