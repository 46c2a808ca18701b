"""The default embedding model behind a cache on disk, so that a benchmark embeds a text once."""

import sqlite3
from functools import cached_property
from pathlib import Path
from threading import Lock

import numpy as np

from ledger.recall.embedders import Onnx, files_of

_MODEL = "Xenova/all-MiniLM-L6-v2"


class CachedEmbedder:
    """A value for the `embedder` setting. Several processes can share its file."""

    def __init__(self, file: Path) -> None:
        self._lock = Lock()
        self._database = sqlite3.connect(file, timeout=60, check_same_thread=False)
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)"
        )

    @cached_property
    def _model(self) -> Onnx:
        return Onnx(*files_of(_MODEL))

    def __call__(self, texts: list[str]) -> list[np.ndarray]:
        with self._lock:
            return [np.frombuffer(self._vector(text), np.float32) for text in texts]

    def _vector(self, text: str) -> bytes:
        found = self._database.execute("SELECT vector FROM vectors WHERE text = ?", [text])
        for (vector,) in found.fetchall():
            return vector
        vector = self._model([text])[0].astype(np.float32).tobytes()
        with self._database:
            self._database.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [text, vector])
        return vector
