"""The vectors of an index's rows, in memory, and exact search over them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ledger.recall.arrays import Floats, Integers, Mask, best

_BLOCK_ROWS = 256

Nearest = Callable[[Mask, int], Integers]
"""Among some rows, so many whose starts are most like a vector, and so many whose pieces are."""


class Pieces(NamedTuple):
    """Vectors, and the row of each. Those of one row stand together."""

    rows: Integers
    vectors: Floats


class VectorSource(Protocol):
    def searches(self, vectors: Floats, within: Mask) -> list[Nearest]:
        """For each vector, a search that can be asked of any part of those rows."""

    def of(self, rows: Integers) -> Floats:
        """Zeros for a row that has no vector yet."""

    def pieces(self, rows: Integers) -> Pieces: ...


class Vectors:
    """known: the rows that have the vector of their start. pieced: those that have their pieces.

    A fork keeps its first rows, and their pieces, in the arrays of the one that it came from. A
    row's vector is always the same, so either may fill in one that is lacking.
    """

    def __init__(self) -> None:
        self.known: Mask = np.zeros(1, np.bool_)
        self.pieced: Mask = np.zeros(1, np.bool_)
        self.clear()

    @property
    def size_bytes(self) -> int:
        return self._matrix.nbytes + self._pieces.nbytes + self._owners.nbytes

    def fork(self) -> "Vectors":
        other = Vectors()
        other.known, other.pieced = self.known.copy(), self.pieced.copy()
        other._first = self._matrix[: len(self.known)]
        other._matrix = np.zeros((0, self._matrix.shape[1]), np.float32)
        other._first_pieces = [Pieces(self._owners, self._pieces[: len(self._owners)])]
        return other

    def extend(self, rows: int) -> None:
        added = np.zeros(rows - len(self.known), np.bool_)
        self.known, self.pieced = np.append(self.known, added), np.append(self.pieced, added)

    def clear(self) -> None:
        self.known[:] = self.pieced[:] = False
        self._matrix: Floats = np.zeros((0, 0), np.float32)
        self._first = self._matrix
        self._first_pieces: list[Pieces] = []
        self._pieces: Floats = np.zeros((0, 0), np.float32)
        self._owners: Integers = np.zeros(0, np.int64)

    def put_pieces(self, by_row: Mapping[int, Floats]) -> None:
        new = {row: vectors for row, vectors in by_row.items() if not self.pieced[row]}
        if not new:
            return
        used, added = len(self._owners), np.concatenate(list(new.values()))
        self._pieces = _with_room(self._pieces, used + len(added), added.shape[1])
        self._pieces[used : used + len(added)] = added
        owners = np.repeat(list(new), [len(one) for one in new.values()])
        self._owners = np.append(self._owners, owners)
        self.pieced[list(new)] = True

    def put(self, rows: Integers, vectors: Floats) -> None:
        self.resize(vectors.shape[1])
        shared = rows < len(self._first)
        if shared.any():
            self._first[rows[shared]] = vectors[shared]
            vectors = vectors[~shared]
        self._matrix[rows[~shared] - len(self._first)] = vectors
        self.known[rows] = True

    def searches(self, vectors: Floats, within: Mask) -> list[Nearest]:
        """Each row's vector is read once, however many searches follow."""
        rows, shared = np.flatnonzero(within & self.known), len(self._first)
        split = rows.searchsorted(shared)
        cosines = _cosines(self._matrix[: len(within) - shared], rows[split:] - shared, vectors)
        if split:
            cosines = np.concatenate([_cosines(self._first, rows[:split], vectors), cosines])
        compared = [(rows, cosines)]
        parts = [
            (owners[places], _cosines(pieces, places, vectors))
            for owners, pieces in self._all_pieces()
            if len(places := np.flatnonzero(within[owners]))
        ]
        if parts:
            owners, cosines = map(np.concatenate, zip(*parts, strict=True))
            firsts = np.flatnonzero(np.diff(owners, prepend=-1))
            compared.append((owners[firsts], np.maximum.reduceat(cosines, firsts)))
        return [partial(_nearest, compared, column) for column in range(len(vectors))]

    def of(self, rows: Integers) -> Floats:
        shared = rows < len(self._first)
        if not shared.any():
            return self._matrix[rows - len(self._first)]
        vectors = self._first[np.where(shared, rows, 0)]
        vectors[~shared] = self._matrix[rows[~shared] - len(self._first)]
        return vectors

    def pieces(self, rows: Integers) -> Pieces:
        parts = [
            part if wanted.all() else Pieces(part.rows[wanted], part.vectors[wanted])
            for part in self._all_pieces()
            if (wanted := np.isin(part.rows, rows)).any()
        ]
        if len(parts) > 1:
            return Pieces(*map(np.concatenate, zip(*parts, strict=True)))
        return parts[0] if parts else Pieces(self._owners[:0], self._pieces[:0])

    def _all_pieces(self) -> list[Pieces]:
        return [*self._first_pieces, Pieces(self._owners, self._pieces[: len(self._owners)])]

    def resize(self, dimensions: int) -> None:
        """Make room for every row. Vectors of another size are another model's, and are dropped."""
        if self._matrix.shape[1] != dimensions:
            self.clear()
            self._matrix = np.zeros((0, dimensions), np.float32)
        self._matrix = _with_room(self._matrix, len(self.known) - len(self._first), dimensions)


def _nearest(
    compared: Sequence[tuple[Integers, Floats]], column: int, among: Mask, count: int
) -> Integers:
    found = []
    for rows, cosines in compared:
        places = np.flatnonzero(among[rows])
        found.append(rows[places[best(cosines[places, column], count)]])
    return np.concatenate(found)


def _cosines(matrix: Floats, places: Integers, vectors: Floats) -> Floats:
    """A row for each place, and a column for each vector."""
    # Unlike a matrix product, vecdot starts no threads, which stall on a busy machine.
    if 2 * len(places) > len(matrix):
        every: Floats = np.vecdot(matrix[:, None], vectors)
        return every.take(places, 0)
    cosines = np.empty((len(places), len(vectors)), np.float32)
    for start in range(0, len(places), _BLOCK_ROWS):  # A copy this small stays in the CPU's cache.
        block = slice(start, start + _BLOCK_ROWS)
        cosines[block] = np.vecdot(matrix.take(places[block], 0)[:, None], vectors)
    return cosines


def _with_room(held: Floats, rows: int, dimensions: int) -> Floats:
    if len(held) >= rows:
        return held
    larger = np.zeros((rows + rows // 8, dimensions), np.float32)
    if held.size:
        larger[: len(held)] = held
    return larger
