"""BM25. Its statistics are those of the visible rows, so hidden text moves no score."""

from functools import cache

import numpy as np

from ledger.recall.arrays import Floats, Integers, Mask
from ledger.recall.focus import focus_of
from ledger.recall.index import NONE, Index
from ledger.recall.terms import Sought, sought_by
from ledger.recall.words import term_of, words_of

_K1, _B = 1.2, 0.75
_READ_TERMS, _SCORED_TERMS = 768, 48
_BESIDE_THE_FOCUS = 0.3


class Keywords:
    """A query's keyword scores.

    For each row of the index:

    scores: BM25, divided by the best.
    coverage: the share of the query's words that it has, with rare ones counting for more. Of a
        long query, the words of its focus are enough.
    """

    def __init__(self, index: Index, visible: Mask, text: str) -> None:
        @cache
        def postings(term: int) -> tuple[Integers, Integers]:
            rows, counts = index.postings.of(term)
            seen = visible[rows]
            return rows[seen].astype(np.intp), counts[seen]

        def having(term: int) -> int:
            return len(postings(term)[0])

        def sought(text: str) -> list[Sought]:
            wanted = sought_by(text, lambda term: having(term) > 0)[:_READ_TERMS]
            return [one for one in wanted if not one.optional or having(one.term)]

        self._lengths, size = index["length"], int(np.count_nonzero(visible))
        self._mean_length = max(float(self._lengths[visible].mean()), 1)
        focus = {one.term: one for sentence in focus_of(text) for one in sought(sentence)}
        telling = [*focus.values(), *(one for one in sought(text) if one.term not in focus)]
        terms = telling or [Sought(term_of(one)) for one in set(words_of(text, query=True))]
        terms.sort(key=lambda one: (one.term not in focus, having(one.term) or size + 1))
        terms = terms[:_SCORED_TERMS]
        self._postings = [postings(wanted.term) for wanted in terms]
        self._shares = [
            one.share * (_BESIDE_THE_FOCUS if focus and one.term not in focus else 1)
            for one in terms
        ]
        users = np.array([max(having(one.term), 1) for one in terms])
        self._rarity = _rarity(users, size) * self._shares
        self._counts = np.zeros((len(terms), len(index)), np.float32)
        self.scores: Floats = np.zeros(len(index))
        self.coverage: Floats = np.zeros(len(index))
        for place, rarity in enumerate(self._rarity):
            rows, counts = self._postings[place]
            if not len(rows):
                continue
            self._counts[place, rows] = counts
            self.scores[rows] += rarity * self._saturate(counts, self._lengths[rows])
            self.coverage[rows] += rarity
        self.coverage = (self.coverage / (self._rarity[: len(focus) or None].sum() or 1)).clip(0, 1)
        if not telling:  # Words as common as "the" say something only all together.
            partial = (self._counts == 0).any(axis=0)
            self.scores[partial] = self.coverage[partial] = self._counts[:, partial] = 0
        self.scores /= self.scores.max() or 1

    def with_context(self, rows: Integers, around: list[Integers]) -> Floats:
        """The score with the words of the turns around each row, at half weight."""
        beside = np.array(around)
        counts = self._counts.take(rows, 1) + self._counts.take(beside, 1).sum(1) / 2
        lengths = self._lengths[rows] + self._lengths[beside].sum(0) / 2
        turns = (1 + (beside != NONE).sum(0) / 2).astype(np.float32)
        scores: Floats = (self._rarity[:, None] * self._saturate(counts, lengths / turns)).sum(0)
        return scores / (scores.max() or 1)

    def of_threads(self, turns: Integers, threads: Integers) -> Floats:
        """BM25 with each thread as one text. `threads` numbers that of each turn, from 0.

        It is a share of the highest score possible, so that a stray word counts for little even
        where no thread has more.
        """
        words = np.bincount(threads, self._lengths[turns])
        size, lengths = len(words), words / (words.mean() or 1)
        thread_of = np.full(len(self._lengths), size)
        thread_of[turns] = threads
        scores, possible = np.zeros(size), 0.0
        for (rows, counts), share in zip(self._postings, self._shares, strict=True):
            uses = np.bincount(thread_of[rows], counts, size)[:size]
            rarity = share * float(_rarity(np.array(max(np.count_nonzero(uses), 1)), size))
            scores += rarity * _saturated(uses, lengths)
            possible += rarity
        return scores / (possible or 1)

    def _saturate(self, counts: Floats | Integers, lengths: Floats) -> Floats:
        return _saturated(counts, lengths / self._mean_length)


def _rarity(having: Integers, size: int) -> Floats:
    rarity: Floats = np.log(1 + (size - having + 0.5) / (having + 0.5))
    return rarity


def _saturated(counts: Floats | Integers, relative_lengths: Floats) -> Floats:
    return counts / (counts + _K1 * (1 - _B + _B * relative_lengths))
