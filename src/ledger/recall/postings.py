"""An inverted index: for each term, the rows that have it and how often."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ledger.recall.arrays import Integers


class _Run(NamedTuple):
    """One entry for each use of a term, in order of terms, then rows."""

    terms: Integers
    rows: Integers


class Postings:
    """Runs of like size are merged, so adding is cheap and there are few runs to search."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []

    @property
    def size_bytes(self) -> int:
        return sum(run.terms.nbytes + run.rows.nbytes for run in self._runs)

    def add(self, terms: Sequence[int], rows: Integers) -> None:
        """The rows ascend, and come after all that were added before."""
        runs = [_Run(np.array(terms, np.int64), rows.astype(np.int32))]
        while self._runs and len(self._runs[-1].rows) <= 2 * sum(len(one.rows) for one in runs):
            runs.insert(0, self._runs.pop())
        all_terms, all_rows = map(np.concatenate, zip(*runs, strict=True))
        order = np.argsort(all_terms, kind="stable")
        self._runs.append(_Run(all_terms[order], all_rows[order]))

    def of(self, term: int) -> tuple[Integers, Integers]:
        """Rows, ascending, and counts."""
        uses = [
            run.rows[run.terms.searchsorted(term) : run.terms.searchsorted(term, "right")]
            for run in self._runs
        ]
        rows = np.concatenate([*uses, np.array([-1], np.int32)])
        ends = np.flatnonzero(rows[1:] != rows[:-1])
        counts = ends + 1
        counts[1:] -= ends[:-1] + 1
        return rows[ends], counts
