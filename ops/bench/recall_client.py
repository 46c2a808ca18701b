"""What the recall benchmarks share: a real server with default settings, and a timed client."""

import argparse
import http.client
import json
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ledger
from ops import postgres
from ops.bench.vector_cache import CachedEmbedder
from ops.installation import Installation, Process, wait_until

DATABASES = ("sqlite", "postgres")

_IDLE_SECONDS = 5


class Client:
    """One connection that is kept open. `seconds` is how long the last call took."""

    def __init__(self, server: Process, key: str) -> None:
        self.server = server
        self.seconds = 0.0
        self._key = key
        self._last_used = 0.0
        self._connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=300)

    def call(self, method: str, path: str, body: object = None, user: str | None = None) -> Any:
        headers = {"Authorization": f"Bearer {self._key}"} | ({"Ledger-User": user} if user else {})
        if time.perf_counter() - self._last_used > _IDLE_SECONDS:
            self._connection.close()  # The server may have, and the next request opens a new one.
        started = time.perf_counter()
        self._connection.request(method, path, body and json.dumps(body).encode(), headers)
        reply = self._connection.getresponse()
        value = json.loads(reply.read())
        self._last_used = time.perf_counter()
        self.seconds = self._last_used - started
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {value}")
        return value

    def remember(self, user: str, memories: list[dict[str, str]]) -> list[str]:
        batches = (memories[start : start + 1000] for start in range(0, len(memories), 1000))
        replies = (self.call("POST", "/v1/memories/batch", {"items": b}, user) for b in batches)
        return [one["id"] for reply in replies for one in reply["items"]]

    def recall(self, user: str, query: str, limit: int = 10) -> list[str]:
        hits = self.call("POST", "/v1/recall", {"query": query, "limit": limit}, user)["items"]
        return [hit["id"] for hit in hits]

    def wait_for_embeddings(self) -> None:
        def embedded() -> bool:
            time.sleep(0.5)
            status = self.call("GET", "/v1/status")["projections"]["embeddings"]
            if status["error"]:
                raise RuntimeError(status["error"])
            return status["state"] == "live"

        wait_until(embedded, "the embeddings", seconds=7200)

    def warm_up(self, user: str) -> None:
        """Have the model loaded."""
        self.recall(user, "hello")
        wait_until(lambda: self.call("GET", "/v1/status")["embedder"]["state"] == "ready", "model")

    def close(self) -> None:
        self._connection.close()


class InProcess:
    """The same calls on a ledger in this process."""

    def __init__(self, client: ledger.Client) -> None:
        self.seconds = 0.0
        self._client = client

    def remember(self, user: str, memories: list[dict[str, str]]) -> list[str]:
        owned = [memory | {"user_id": user} for memory in memories]
        batches = (owned[start : start + 1000] for start in range(0, len(owned), 1000))
        return [made.id for batch in batches for made in self._client.memories.create_many(batch)]

    def recall(self, user: str, query: str, limit: int = 10) -> list[str]:
        started = time.perf_counter()
        hits = self._client.recall(query, user_id=user, limit=limit)
        self.seconds = time.perf_counter() - started
        return [hit.id for hit in hits]

    def wait_for_embeddings(self) -> None:
        def embedded() -> bool:
            status = self._client.audit.status().projections["embeddings"]
            if status.error:
                raise RuntimeError(status.error)
            return status.state == "live"

        wait_until(embedded, "the embeddings", seconds=7200)


@contextmanager
def in_process(vectors: Path) -> Iterator[InProcess]:
    """On SQLite, with the default model's vectors kept in a file for the next run."""
    embedder, settings = CachedEmbedder(vectors), {"embedder_wait_seconds": 600}
    with (
        tempfile.TemporaryDirectory() as folder,
        ledger.open(folder, embedder=embedder, settings=settings) as client,
    ):
        yield InProcess(client)


def parser_for(documentation: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=documentation.splitlines()[0])
    parser.add_argument("--database", choices=DATABASES, action="append", help="default: both")
    return parser


@contextmanager
def serving(
    database: str,
    env: Mapping[str, str] | None = None,
    fill: Callable[[Installation], None] | None = None,
) -> Iterator[Client]:
    with ExitStack() as stack:
        url = None
        if database == "postgres":
            programs = postgres.find_programs()
            url = stack.enter_context(postgres.running(programs, durable=True)).url
        installation = Installation(Path(stack.enter_context(tempfile.TemporaryDirectory())), url)
        del installation.env["LEDGER_EMBEDDER"]
        installation.env |= env or {}
        key = installation.key()
        if fill is not None:
            fill(installation)
        server = stack.enter_context(installation.serving())
        yield stack.enter_context(closing(Client(server, key)))
