"""Vectors as the database has them, and search that leaves them there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ledger.projections.search import embeddings, neighbours, pieces
from ledger.recall.arrays import Floats, Integers, Mask, unit
from ledger.recall.index import Index
from ledger.recall.quantisation import from_bytes
from ledger.recall.vectors import Nearest, Pieces
from ledger.store.db.database import Connection
from ledger.store.models.view import View
from ledger.wire.codec import encode

_CHUNK_ROWS = 500
"""The arrays of a chunk this small stay in the CPU's cache."""
_MOST_NEIGHBOURS = 2000
_PIECES_PER_RECORD = 3


def to_point(vector: Floats) -> str:
    """One index serves every model: shorter vectors are padded, and longer ones projected.

    That only picks candidates. They are scored by their own vectors.
    """
    if len(vector) > neighbours.DIMENSIONS:
        vector = unit(np.vecdot(_projection(len(vector)), vector))
    padded = np.zeros(neighbours.DIMENSIONS)
    padded[: len(vector)] = vector
    return encode(padded.round(5).tolist()).decode()


@cache
def _projection(dimensions: int) -> Floats:
    # NumPy promises that this generator, unlike its newer ones, never changes.
    return np.random.RandomState(0).standard_normal((neighbours.DIMENSIONS, dimensions))


@dataclass(frozen=True)
class StoredVectors:
    view: View
    index: Index
    model: str
    dimensions: int

    def load(self) -> None:
        """Bring into memory the vectors that have been made since the index last looked."""
        index = self.index
        index.vectors.resize(self.dimensions)
        stored = index["alive"] & ~index.of_kind("relationship")
        for rows in self._made(stored & ~index.vectors.known, embeddings.reached):
            index.vectors.put(rows, vectors := self.of(rows))
            index.vectors.known[rows] = vectors.any(axis=1)  # A refused text may get one later.
        lacking = stored & (index["pieced"] > 0) & ~index.vectors.pieced
        for rows in self._made(lacking, pieces.reached):
            index.vectors.put_pieces(self._pieces_by_row(rows))
            index.vectors.pieced[rows] = True

    def of(self, rows: Integers) -> Floats:
        records, absent = self.index["record"][rows].tolist(), bytes(self.dimensions)
        found = embeddings.of(*self._place, records)
        stored = [one if len(one := found.get(r, b"")) == len(absent) else absent for r in records]
        return from_bytes(b"".join(stored), self.dimensions)

    def pieces(self, rows: Integers) -> Pieces:
        found = self._pieces_by_row(rows)
        owners = np.repeat(np.array(list(found), np.int64), [len(one) for one in found.values()])
        return Pieces(owners, np.concatenate([self.of(rows[:0]), *found.values()]))

    def searches(self, vectors: Floats, within: Mask) -> list[Nearest]:
        return [partial(self._search, vector) for vector in vectors]

    def _search(self, vector: Floats, visible: Mask, count: int) -> Integers:
        point, pieced = to_point(vector), visible & (self.index["pieced"] > 0)
        found = self._nearest(neighbours.STARTS, point, visible, count)
        if pieced.any():
            found += self._nearest(neighbours.PIECES, point, pieced, count)
        rows = np.array([self.index.row_of.get(record, 0) for record in found], np.int64)
        return rows[visible[rows]]

    def _nearest(self, table: str, point: str, visible: Mask, count: int) -> list[int]:
        """With pgvector. An approximate search could miss a small part of a large scope."""
        index, size = self.index, int(np.count_nonzero(visible))
        each = _PIECES_PER_RECORD if table == neighbours.PIECES else 1
        if size * each <= self.view.settings.recall_exact_records:
            records = index["record"][visible].tolist()
            return neighbours.among(*self._place, table, point, records, count)
        enough = min(each * count * len(index) // size, max(count, _MOST_NEIGHBOURS))
        return neighbours.near(*self._place, table, point, index.user_id, enough)

    def _made(
        self, lacking: Mask, reached: Callable[[Connection, int, str], int]
    ) -> Iterator[Integers]:
        """In chunks, those of the rows that the embedder has come to."""
        rows = np.flatnonzero(lacking)
        if len(rows):
            rows = rows[self.index["record"][rows] <= reached(*self._place)]
        for start in range(0, len(rows), _CHUNK_ROWS):
            yield rows[start : start + _CHUNK_ROWS]

    def _pieces_by_row(self, rows: Integers) -> dict[int, Floats]:
        records = self.index["record"][rows].tolist()
        found = pieces.of(*self._place, records)
        return {
            row: from_bytes(stored, self.dimensions)
            for row, record in zip(rows.tolist(), records, strict=True)
            if (stored := found.get(record)) and not len(stored) % self.dimensions
        }

    @property
    def _place(self) -> tuple[Connection, int, str]:
        return self.view.connection, self.view.head.tenant_id, self.model
