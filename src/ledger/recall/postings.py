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
    """The inverted index: for each term, the rows that have it.

    Runs of like size are merged, so adding is cheap and there are few runs to search.
    """

    def __init__(self) -> None:
        self._runs: list[_Run] = []

    @property
    def size_bytes(self) -> int:
        return sum(run.terms.nbytes + run.rows.nbytes for run in self._runs)

    def copy(self) -> "Postings":
        """Runs never change, so the two share them."""
        other = Postings()
        other._runs = self._runs.copy()
        return other

    @classmethod
    def of_terms(cls, terms: Integers, uses: Integers, rows: Integers) -> "Postings":
        postings = cls()
        postings._runs = [_Run(np.repeat(terms, uses), rows)]
        return postings

    def by_term(self) -> tuple[Integers, Integers, Integers]:
        """The terms, how often each is used, and the rows of those uses. There must be a row."""
        terms, rows = _merged(self._runs)
        firsts = np.flatnonzero(np.append(True, terms[1:] != terms[:-1])[: len(terms)])
        return terms[firsts], np.diff(firsts, append=len(terms)), rows

    def add(self, terms: Integers, rows: Integers) -> None:
        """The rows ascend, and come after all that were added before."""
        runs = [_Run(terms, rows)]
        while self._runs and len(self._runs[-1].rows) <= 2 * sum(len(one.rows) for one in runs):
            runs.insert(0, self._runs.pop())
        self._runs.append(_merged(runs))

    def of(self, term: int) -> tuple[Integers, Integers]:
        """Rows, ascending, and counts."""
        sought = np.array(term, np.int64)
        uses = [
            run.rows[run.terms.searchsorted(sought) : run.terms.searchsorted(sought, "right")]
            for run in self._runs
        ]
        rows = np.concatenate([*uses, np.array([-1], np.int32)])
        ends = np.flatnonzero(rows[1:] != rows[:-1])
        counts = ends + 1
        counts[1:] -= ends[:-1] + 1
        return rows[ends], counts


def _merged(runs: Sequence[_Run]) -> _Run:
    terms, rows = map(np.concatenate, zip(*runs, strict=True))
    order = np.argsort(terms, kind="stable")
    return _Run(terms[order], rows[order])
