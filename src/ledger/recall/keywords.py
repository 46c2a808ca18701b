"""BM25. Its statistics are those of the visible rows, so hidden text moves no score."""

import numpy as np

from ledger.recall.arrays import Floats, Integers, Mask
from ledger.recall.index import NONE, Index
from ledger.recall.words import STOP_WORDS, term_of, words_of

_K1, _B = 1.2, 0.75
_READ_TERMS, _SCORED_TERMS = 512, 32


class Keywords:
    """For each row of the index:

    scores: BM25, divided by the best.
    coverage: the share of the query's words that it has, with rare ones counting for more.
    """

    def __init__(self, index: Index, visible: Mask, text: str) -> None:
        words = words_of(text, query=True)
        telling = [one for one in words if one not in STOP_WORDS]
        self._lengths, size = index["length"], np.count_nonzero(visible)
        self._mean_length = max(float(self._lengths[visible].mean()), 1)
        found = []
        for word in list(dict.fromkeys(telling or words))[:_READ_TERMS]:
            rows, counts = index.postings.of(term_of(word))
            seen = visible[rows]
            found.append((rows[seen], counts[seen]))
        rarest = sorted(found, key=lambda one: len(one[0]) or size + 1)[:_SCORED_TERMS]
        having = np.array([max(len(rows), 1) for rows, _ in rarest])
        self._rarity = np.log(1 + (size - having + 0.5) / (having + 0.5))
        self._counts = np.zeros((len(rarest), len(index)), np.float32)
        self.scores: Floats = np.zeros(len(index))
        self.coverage: Floats = np.zeros(len(index))
        for place, (rows, counts) in enumerate(rarest):
            self._counts[place, rows] = counts
            self.scores[rows] += self._rarity[place] * self._saturate(counts, self._lengths[rows])
            self.coverage[rows] += self._rarity[place] / self._rarity.sum()
        if not telling:  # Words as common as "the" say something only all together.
            partial = (self._counts == 0).any(axis=0)
            self.scores[partial] = self.coverage[partial] = self._counts[:, partial] = 0
        self.scores /= self.scores.max() or 1

    def with_context(self, rows: Integers, around: list[Integers]) -> Floats:
        """The score with the words of the turns around each row, at half weight."""
        counts = self._counts[:, rows] + sum(self._counts[:, one] for one in around) / 2
        lengths = self._lengths[rows] + sum(self._lengths[one] for one in around) / 2
        turns = 1 + sum(one != NONE for one in around) / 2
        scores: Floats = (self._rarity[:, None] * self._saturate(counts, lengths / turns)).sum(0)
        return scores / (scores.max() or 1)

    def _saturate(self, counts: Floats | Integers, lengths: Floats) -> Floats:
        return counts / (counts + _K1 * (1 - _B + _B * lengths / self._mean_length))
