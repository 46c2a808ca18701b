"""From a ranking to what a prompt should show: which rows, and what each needs beside it.

A recall is read from the top, and a prompt as a whole. So this looks further down, and prefers
what the user said to what was said around it.
"""

from typing import NamedTuple

import numpy as np

from ledger.recall.arrays import Floats, Integers, Mask, unit
from ledger.recall.copies import earlier_equals
from ledger.recall.index import NONE, Index
from ledger.recall.likeness import Meaning
from ledger.recall.scorer import WEIGHTS, Ranking
from ledger.recall.vectors import Nearest

# All in the scorer's points.
_ASSISTANT, _QUESTION, _FIRST_PERSON = -2.0, -3.0, 0.5
_PER_DOUBLING_OF_COPIES = -3.0
_PER_E_OF_LENGTH, _PER_E_IN_A_THREAD = -0.7, -0.4
_NEIGHBOUR, _LATER_NEIGHBOUR = -4.0, -1.0
_FLOOR = -7.0

_SHARE_OF_THE_EXCHANGE, _EXCHANGE_TURNS, _MOST_LAG = 0.8, 2, 10
_LAG_OF_A_BYSTANDER = 3
_FOLLOWED, _NEIGHBOURS, _LATER_NEIGHBOURS = 3, 15, 3
_WORDS_OF_ONE_MATTER, _LEANING_WORDS = 10, 20
_SAMPLE_ROWS = 128
_SAME_MATTER, _RELATED_MATTER, _NEAR, _NEAR_IF_LATER = 0.6, 0.25, 0.33, 0.17
"""Cosines to a statement, once what all statements share is taken out."""
_SHORT_WORDS, _SHORT_IMPERSONAL_WORDS = 6, 12
_SHOWN_WORDS, _MOST_LEADS = 60, 600


class Lead(NamedTuple):
    """A record that bears on the query, by its position.

    points: 0 for the best, and less for the rest.
    is_beside: it hardly matches by itself, and owes its points to a turn beside it.
    question, answer: the turn before it, if it is a short answer; the turn after, if that is one.
    later: what the same speaker said afterwards on the same matter.
    """

    position: int
    points: float
    is_beside: bool
    question: int | None
    answer: int | None
    later: list[int]


def leads_of(
    index: Index, visible: Mask, ranking: Ranking, meaning: Meaning | None, most_words: int
) -> list[Lead]:
    """Best first, until they have about `most_words` to show."""
    if not len(ranking.rows):
        return []
    statements = visible & _is_statement(index)
    points, lags = _points(index, visible, statements, ranking)
    matters = None
    if meaning is not None and statements.any():
        matters = _Matters(index, meaning, statements)
        lags[matters.raise_neighbours(points)] = 0
    points -= points.max()
    rows = np.flatnonzero(points >= _FLOOR)[::-1]  # Of equals, the newest.
    rows = rows[np.argsort(-points[rows], kind="stable")]
    points[rows] += _PER_DOUBLING_OF_COPIES * np.log2(1 + earlier_equals(index["wording"][rows]))
    rows = rows[points[rows] >= _FLOOR]
    points[rows] += _PER_E_IN_A_THREAD * np.log1p(earlier_equals(index["thread"][rows]))
    words = index["length"][rows].clip(1, _SHOWN_WORDS) + 3
    order = np.argsort(-points[rows] - _PER_E_OF_LENGTH * np.log(words), kind="stable")
    rows = rows[order[: np.cumsum(words[order]).searchsorted(most_words) + 1]][:_MOST_LEADS]
    later = {} if matters is None else matters.later_than(rows)
    questions, positions = _questions(index, visible), index["record"]
    answers, replies = np.zeros_like(questions), np.flatnonzero(questions)
    answers[questions[replies]] = replies
    return [
        Lead(position, own, is_beside, question or None, answer or None, later.get(row, []))
        for row, position, own, is_beside, question, answer in zip(
            rows.tolist(),
            positions[rows].tolist(),
            points[rows].tolist(),
            (lags[rows] > _LAG_OF_A_BYSTANDER).tolist(),
            positions[questions[rows]].tolist(),
            positions[answers[rows]].tolist(),
            strict=True,
        )
    ]


def _points(
    index: Index, visible: Mask, statements: Mask, ranking: Ranking
) -> tuple[Floats, Floats]:
    """For each row, its points, and how far its own match lags behind the best around it.

    The assistant's reply often names the topic that the user only touched, so a user's short turn
    is scored mainly by the best match in the exchange.
    """
    rows, against = ranking.rows, ranking.points[list(WEIGHTS).index("assistant")]
    points = np.full(len(index), -np.inf)
    # Texts that are nearly alike, such as each day's spending, can all be evidence.
    points[rows] = ranking.points[: len(WEIGHTS)].sum(axis=0)
    best = points.copy()
    best[rows] -= against
    for _ in range(_EXCHANGE_TURNS):
        best = np.maximum.reduce([best, best[index["before"]], best[index["after"]]])
    users = np.flatnonzero(visible & (index["by_user"] > 0) & np.isfinite(best))
    lags = np.zeros(len(index))
    lags[users] = (best[users] - points[users]).clip(max=_MOST_LAG)
    share = _SHARE_OF_THE_EXCHANGE * np.minimum(_LEANING_WORDS / index["length"][users].clip(1), 1)
    points[users] = best[users] - (1 - share) * lags[users]
    points[users] += np.where(statements[users], 0, _QUESTION)
    points[users] += _FIRST_PERSON * index["first_person"][users]
    points[rows] += _ASSISTANT * (against < 0)
    return points, lags


def _is_statement(index: Index) -> Mask:
    """A user's memory, unless it is the assistant's or no more than a question."""
    only_asks = (index["ends_in_question"] > 0) & (index["length"] <= 2 * _SHORT_IMPERSONAL_WORDS)
    mask: Mask = index.of_kind("memory") & (index["user"] != NONE) & (index["by_assistant"] == 0)
    mask &= ~only_asks
    return mask


def _questions(index: Index, visible: Mask) -> Integers:
    """For each row that is a short answer, the row of its question."""
    # Without a thread, a user's turn follows the assistant's that was stored before it.
    previous = np.maximum(np.arange(len(index)) - 1, NONE)
    loose = (index["thread"] == NONE) & (index["by_user"] > 0)
    loose &= (index["thread"][previous] == NONE) & (index["by_assistant"][previous] > 0)
    before = np.where(loose, previous, index["before"])
    most = np.where(index["first_person"] > 0, _SHORT_WORDS, _SHORT_IMPERSONAL_WORDS)
    answers = visible & visible[before] & (index["has_question"][before] > 0)
    answers &= (index["length"] <= most) & (index["speaker"] != index["speaker"][before])
    return np.where(answers, before, NONE)


class _Matters:
    """Finds statements on the same matter. Likeness brings one along, and retires none."""

    def __init__(self, index: Index, meaning: Meaning, statements: Mask) -> None:
        self._index, self._meaning, self._statements = index, meaning, statements
        self._related: dict[int, int] = {}
        rows = np.flatnonzero(statements)
        sample = meaning.source.of(rows[:: -(-len(rows) // _SAMPLE_ROWS)])
        # The mean of a few statements is their matter, and not what all statements share.
        self._mean = sample.sum(axis=0) / max(len(sample), _SAMPLE_ROWS // 2)

    def raise_neighbours(self, points: Floats) -> Mask:
        """Give points to what is like the best statements, and give the rows that follow them."""
        found = np.zeros(len(points), np.bool_)
        rows = np.flatnonzero(self._statements & (points >= points.max() + _FLOOR))
        rows = rows[np.argsort(-points[rows], kind="stable")[:_FOLLOWED]]
        vectors = self._of(rows)
        rows, vectors = rows[vectors.any(axis=1)], vectors[vectors.any(axis=1)]
        directions = unit(vectors + unit(self._meaning.vectors[0] - self._mean))
        searches = self._meaning.source.searches(directions, self._statements)
        followed = zip(rows.tolist(), points[rows], vectors, directions, searches, strict=True)
        for row, own, vector, direction, search in followed:
            # A long statement has several matters, so what is like it may be off the point.
            vagueness = max(self._index["length"][row] / _WORDS_OF_ONE_MATTER, 1)
            among = self._statements & (self._index["speaker"] == self._index["speaker"][row])
            among[row] = False
            near = self._nearest(direction, search, among, _NEIGHBOURS, _NEAR)
            points[near] = np.maximum(points[near], own + _NEIGHBOUR * vagueness)
            among &= self._is_after(slice(None), np.array(row))
            later = self._nearest(direction, search, among, _LATER_NEIGHBOURS, _NEAR_IF_LATER)
            steps = _LATER_NEIGHBOUR * vagueness * np.arange(1, len(later) + 1)
            points[later] = np.maximum(points[later], own + steps)
            if len(later) and self._of(later[:1])[0] @ vector >= _RELATED_MATTER * vagueness:
                self._related[row] = int(later[0])
            found[later] = True
        return found

    def later_than(self, rows: Integers) -> dict[int, list[int]]:
        """For each statement among these, the positions of the closest and last that follow it."""
        rows = rows[self._statements[rows]]
        vectors, speakers = self._of(rows), self._index["speaker"][rows]
        follows = self._is_after(rows, rows[:, None]) & (speakers == speakers[:, None])
        cosines = np.vecdot(vectors[:, None], vectors) * follows
        positions, same = self._index["record"], cosines >= _SAME_MATTER
        later = {row: [int(positions[other])] for row, other in self._related.items()}
        if len(places := np.flatnonzero(same.any(axis=1))):
            newest_first = np.lexsort([rows, self._index["time"][rows]])[::-1]
            closest = rows[cosines[places].argmax(axis=1)]
            last = rows[newest_first[same[places][:, newest_first].argmax(axis=1)]]
            pairs = positions[np.column_stack([closest, last])].tolist()
            for row, pair in zip(rows[places].tolist(), pairs, strict=True):
                later.setdefault(row, []).extend(pair)
        return later

    def _nearest(
        self, direction: Floats, search: Nearest, among: Mask, count: int, least: float
    ) -> Integers:
        """Nearest first, down to the cosine `least`."""
        if not among.any():
            return np.zeros(0, np.int64)
        rows = np.unique(search(among, count))
        cosines = np.vecdot(self._of(rows), direction)
        order = np.argsort(-cosines)[:count]
        nearest: Integers = rows[order[cosines[order] >= least]]
        return nearest

    def _of(self, rows: Integers) -> Floats:
        """Zeros for a row that has no vector."""
        vectors = self._meaning.source.of(rows)
        centred: Floats = unit(vectors - self._mean) * vectors.any(axis=1, keepdims=True)
        return centred

    def _is_after(self, rows: Integers | slice, others: Integers) -> Mask:
        times, positions = self._index["time"], self._index["first"]
        same_time = (times[rows] == times[others]) & (positions[rows] > positions[others])
        after: Mask = (times[rows] > times[others]) | same_time
        return after
