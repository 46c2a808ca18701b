"""A ledger's embedder. It loads in the background on first use."""

import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Lock, Thread
from typing import NamedTuple

from ledger import tracing
from ledger.recall import embedders
from ledger.recall.arrays import Floats
from ledger.recall.embedders import EmbedderError, RefusedError
from ledger.recall.refusals import Splitter, VectorOrRefusal
from ledger.service.process import faults
from ledger.service.process.recent_vectors import OwnedText, RecentVectors
from ledger.settings import Settings
from ledger.settings.recall import Embed
from ledger.store.db import forks
from ledger.wire.recall import EmbedderStatus

_RECENT_VECTORS = 1000
_CALLS_AHEAD, _CHAT_SECONDS = 2, 60
_RETRY_SECONDS = 5
_RELOAD_SECONDS = 60
_LONGEST_RETRY_SECONDS = 600
_LOAD_SECONDS = 20  # With the embedding of a backlog, still within a client's timeout.


class Fault(NamedTuple):
    reason: str
    until: float

    @staticmethod
    def of(error: EmbedderError, seconds: float = _RETRY_SECONDS) -> "Fault":
        seconds = max(seconds, min(error.retry_after or 0, _LONGEST_RETRY_SECONDS))
        return Fault(faults.describe(error), time.monotonic() + seconds)

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() < self.until


class Begun(NamedTuple):
    """The first pieces of a record that has more than one batch took."""

    position: int
    outcomes: list[VectorOrRefusal]


class Warmth:
    """Whether a tenant is ready for its first search. Searches that come meanwhile wait too."""

    def __init__(self) -> None:
        self.is_warm = False
        self.lock = Lock()


class Embedder:
    """The embedding model, and how far this process has come with each tenant.

    model: names the vectors in the database, and is None when embeddings are off.
    confirmed: the tenants whose stored vectors were found to be this model's.
    stalled: why a tenant's last batch failed.
    finished: for each tenant, a position at which nothing waited.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.model = embedders.name_of(settings)
        self.dimensions = 0
        self.confirmed: set[int] = set()
        self.stalled: dict[int, Fault] = {}
        self.finished: dict[int, int] = {}
        self.begun: dict[int, Begun] = {}
        self.warmth: defaultdict[int, Warmth] = defaultdict(Warmth)
        self.last_query = -float("inf")
        self.in_process = isinstance(settings.embedder, str) and settings.embedder_url is None
        # Only a model in this process cannot change under its name.
        self.recent = RecentVectors(_RECENT_VECTORS if self.in_process else 0)
        self._embed: Embed | None = None
        self._fault: Fault | None = None
        self._loader: Thread | None = None
        self._awaited_until = -float("inf")
        self._starting = Lock()
        self._ahead: list[Future[None]] = []
        self._splitter = Splitter(self.vectors)
        self._calls = ThreadPoolExecutor(2 * settings.pool_size, "ledger-embedder")
        # A second thread would take the core of the request that it works for.
        self._one_by_one = ThreadPoolExecutor(1, "ledger-ahead")

    def ready(self) -> bool:
        """Whether it can be used now. If the model is not loaded, that begins."""
        if self.model is None or (self._fault is not None and self._fault.is_fresh):
            return False
        with self._starting:
            if self._embed is None and not self.in_process:
                self._load()
            elif self._embed is None and not self._is_loading():
                if self._loader is None:
                    self._awaited_until = time.monotonic() + _LOAD_SECONDS
                self._loader = Thread(target=self._load, name="ledger-model", daemon=True)
                self._loader.start()
        return self._embed is not None

    def ready_soon(self) -> bool:
        """`ready`, but it waits during the first seconds of the first attempt to load."""
        if not self.ready() and self._loader is not None:
            self._loader.join(max(0, self._awaited_until - time.monotonic()))
        return self.ready()

    def wait(self) -> None:
        """Until the model is loaded, for callers that would rather wait than go without."""
        if not self.ready() and self._loader is not None:
            self._loader.join()
        if self._embed is None:
            raise EmbedderError(self.status().reason or "")

    def vectors(self, texts: list[str]) -> Floats:
        assert self._embed is not None
        try:
            with tracing.span("ledger.embedding") as span:
                span.set_attributes({"ledger.texts": len(texts)})
                vectors = embedders.vectors_of(self._embed, texts)
        except EmbedderError:
            raise
        except Exception as error:
            faults.report(error, embedder=self.model)
            is_outage = isinstance(error, ConnectionError | TimeoutError | MemoryError)
            kind = EmbedderError if is_outage else RefusedError
            raise kind(f"the embedder raised {type(error).__name__}") from error
        if self.dimensions not in (0, vectors.shape[1]):
            self.confirmed.clear()
        self.dimensions = vectors.shape[1]
        self._fault = None
        return vectors

    def legible(self, query: str) -> str:
        """Without the words that the model is known not to read. Empty if that leaves none."""
        return self._embed.legible(query) if isinstance(self._embed, embedders.Onnx) else query

    def each(self, texts: list[str]) -> Iterator[VectorOrRefusal]:
        """A vector for each text, or a refusal that is sure enough to record."""
        return self._splitter.each(texts, insist=True)

    def promptly(self, texts: list[str]) -> list[VectorOrRefusal]:
        """For a request. After a failure or a long wait, requests go without for a while."""
        self.last_query, seconds = time.monotonic(), self._settings.embedder_wait_seconds
        try:
            if self.in_process:
                return self._at_once(texts)
            call = self._calls.submit(tracing.carried(lambda: self._at_once(texts)))
            try:
                return call.result(seconds)
            except TimeoutError:
                call.cancel()
                raise EmbedderError(f"the embedder took more than {seconds:g} seconds") from None
        except EmbedderError as error:
            self._fault = Fault.of(error)
            raise

    def ahead(self, texts: list[OwnedText]) -> None:
        """Begin on texts that a search is about to need, and put their vectors in `recent`.

        A local model runs without the interpreter's lock, so the request goes on meanwhile.
        Nothing begins unless there have been searches lately, nor while enough is under way.
        """
        if not self.in_process or time.monotonic() - self.last_query > _CHAT_SECONDS:
            return
        # Once Python is exiting, it starts no more threads.
        with self._starting, suppress(RuntimeError):
            self._ahead = [begun for begun in self._ahead if not begun.done()]
            if len(self._ahead) < _CALLS_AHEAD:
                call = tracing.carried(lambda: self._keep(texts))
                self._ahead.append(self._one_by_one.submit(call))

    def wait_for_ahead(self) -> None:
        """A text that failed there is only missing from `recent`, so its search tries again."""
        wait([*self._ahead])

    def status(self, tenant_id: int = 0) -> EmbedderStatus:
        if self.model is None:
            return EmbedderStatus("off", None, "LEDGER_EMBEDDER is none")
        if self._is_loading():
            return EmbedderStatus("loading", self.model, "the model is being fetched or loaded")
        if fault := self._fault or self.stalled.get(tenant_id):
            return EmbedderStatus("failed", self.model, fault.reason)
        if self._embed is None and self.in_process:
            return EmbedderStatus("idle", self.model, "the model is loaded on first use")
        return EmbedderStatus("ready", self.model)

    def _keep(self, texts: list[OwnedText]) -> None:
        self.recent.keep(texts, list(self.recent.each(texts, self._at_once)))

    def _at_once(self, texts: list[str]) -> list[VectorOrRefusal]:
        return list(self._splitter.each(texts, insist=False))

    def _is_loading(self) -> bool:
        return self._embed is None and self._loader is not None and self._loader.is_alive()

    def _load(self) -> None:
        try:
            with forks.held_off():  # It imports and sets up native libraries.
                self._embed, self._fault = embedders.load(self._settings), None
        except Exception as error:
            faults.report(error, embedder=self.model)
            cause = EmbedderError(f"the model cannot be loaded: {faults.describe(error)}")
            self._fault = Fault.of(cause, _RELOAD_SECONDS)
