"""The vectors of an index's rows, in memory, and exact search over them."""

from typing import Protocol

import numpy as np

from ledger.recall.arrays import Floats, Integers, Mask, best


class VectorSource(Protocol):
    def nearest(self, vector: Floats, visible: Mask, count: int) -> Integers:
        """The visible rows that are most like a vector."""

    def of(self, rows: Integers) -> Floats:
        """Zeros for a row that has no vector yet."""


class Vectors:
    def __init__(self) -> None:
        self.known: Mask = np.zeros(1, np.bool_)
        self._matrix: Floats = np.zeros((0, 0), np.float32)

    @property
    def size_bytes(self) -> int:
        return self._matrix.nbytes

    def extend(self, rows: int) -> None:
        self.known = np.concatenate([self.known, np.zeros(rows - len(self.known), np.bool_)])

    def clear(self) -> None:
        self.known[:] = False
        self._matrix = np.zeros((0, 0), np.float32)

    def put(self, rows: Integers, vectors: Floats) -> None:
        self.resize(vectors.shape[1])
        self._matrix[rows] = vectors
        self.known[rows] = True

    def nearest(self, vector: Floats, visible: Mask, count: int) -> Integers:
        rows = np.flatnonzero(visible & self.known)
        # Unlike a matrix product, vecdot starts no threads, which stall on a busy machine.
        if 4 * len(rows) < len(visible):
            return rows[best(np.vecdot(self._matrix[rows], vector), count)]
        return rows[best(np.vecdot(self._matrix[: len(visible)], vector)[rows], count)]

    def of(self, rows: Integers) -> Floats:
        return self._matrix[rows]

    def resize(self, dimensions: int) -> None:
        """Make room for every row. Vectors of another size are another model's, and are dropped."""
        if self._matrix.shape[1] != dimensions:
            self.clear()
        held, rows = self._matrix, len(self.known)
        if len(held) < rows:
            self._matrix = np.zeros((rows + rows // 8, dimensions), np.float32)
            if held.size:
                self._matrix[: len(held)] = held
