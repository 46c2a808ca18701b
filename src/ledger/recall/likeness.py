"""How close rows are to a query in meaning."""

from typing import NamedTuple

import numpy as np

from ledger.recall.arrays import Floats, Integers, unit
from ledger.recall.index import Index
from ledger.recall.vectors import VectorSource

_SAMPLE_ROWS = 256
_CENTRING = 0.5
_LEAST_SPREAD = 0.05
_LUCK_OF_PIECES = 0.35
"""The best of n pieces stands out partly by chance, so by 1 + this × √(ln n) times too much."""
_SHARED_BY_QUESTIONS = 0.15
"""A belief's piece is a question, and this much of its cosine to any other is only their form."""


class Meaning(NamedTuple):
    """A vector for each reading of a question's topic, and where those of the rows are."""

    vectors: Floats
    source: VectorSource


class Likeness(NamedTuple):
    """A query's similarity to the vectors of an index.

    For each of some rows, or NaN where it has no vector.

    similarity: the cosine of its start or of its best piece.
    standing: how far that stands out from the rest of the scope, in standard deviations, less luck.
    starts: the vector of its start, or zeros.
    """

    similarity: Floats
    standing: Floats
    starts: Floats


def measure(index: Index, meaning: Meaning, rows: Integers, seen: Integers) -> Likeness:
    """Part of the mean vector is taken from the query's: what all rows share tells none apart."""
    starts = meaning.source.of(rows)
    known = np.vecdot(starts, starts) > 0
    if len(rows) == len(seen):
        sample = starts if known.all() else starts[known]
    else:
        sample = meaning.source.of(seen[:: -(-len(seen) // _SAMPLE_ROWS)])
        sample = sample[np.vecdot(sample, sample) > 0]
    if not len(sample):
        sample = np.zeros_like(starts[:1])
    directions = unit(meaning.vectors - _CENTRING * sample.mean(axis=0))
    asked = np.stack([meaning.vectors, directions])
    similarity, towards = _closeness(starts, asked)
    usual = towards if sample is starts else _closeness(sample, asked)[1]
    middle, spread = usual.mean(), max(usual.std(), _LEAST_SPREAD)
    standing = (towards - middle) / spread
    pieced = rows[known & (index["pieced"][rows] > 0)]
    if len(pieced) and len((pieces := meaning.source.pieces(pieced)).rows):
        firsts = np.flatnonzero(np.diff(pieces.rows, prepend=-1))
        owners, counts = pieces.rows[firsts], np.diff(firsts, append=len(pieces.rows))
        best = np.maximum.reduceat(_closeness(pieces.vectors, asked), firsts, axis=1)
        best -= _SHARED_BY_QUESTIONS * index["about_user"][owners]
        luck, places = 1 + _LUCK_OF_PIECES * np.sqrt(np.log(counts)), rows.searchsorted(owners)
        similarity[places] = np.maximum(similarity[places], best[0])
        standing[places] = np.maximum(standing[places], (best[1] - middle) / spread / luck)
    similarity[~known] = standing[~known] = np.nan
    return Likeness(similarity, standing, starts)


def _closeness(vectors: Floats, asked: Floats) -> Floats:
    """For each set of readings and each vector, the highest cosine."""
    highest: Floats = np.vecdot(vectors[:, None, None], asked).max(axis=2).T
    return highest
