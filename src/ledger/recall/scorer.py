"""The one scorer: which candidates answer a query at all, and how well."""

from typing import NamedTuple

import numpy as np

from ledger.recall.arrays import Floats, Integers, Mask
from ledger.recall.copies import repeats
from ledger.recall.evidence import MatchFeatures
from ledger.recall.index import NONE
from ledger.recall.question import Question

WEIGHTS: dict[str, tuple[float, float]] = {
    "same_words": (12.0, 12.0),
    "keywords": (2.32, 0.0),
    "meaning": (0.94, 0.42),
    "coverage": (1.19, 1.19),
    "speaker": (2.68, 2.68),
    "date": (3.73, 3.73),
    "tells_when": (1.98, 1.98),
    "assistant": (-3.52, -3.52),
    "thread_off_topic": (-12.0, -12.0),
    "thread_age": (-0.3, -0.3),
    "dialogue": (0.0, -1.1),
    "nearby_keywords": (0.0, 2.98),
    "question_meaning": (0.0, 0.35),
    "thread_keywords": (0.0, 1.48),
    "thread_meaning": (0.0, 0.28),
    "turn": (0.0, -0.31),
    "asks": (0.0, -0.66),
    "first_person": (0.0, 0.52),
    "names": (0.0, 0.76),
}
"""Points for each unit of evidence, for a record by itself and for a turn in a dialogue.
`ops.bench.recall_weights` fits them."""

_POINTS_PER_E = 3
_POINTS_PER_DOUBLING_OF_COPIES = -3
_ENOUGH_COVERAGE = 0.5
_SHARE_OF_THE_CLOSEST = 0.5
_ALLOWANCE_FOR_ONE_ROW, _LUCK_OF_ROWS = 0.17, 0.045


class Ranking(NamedTuple):
    """The rows that answer, best first. `points` has a column for each, and a row per kind."""

    rows: Integers
    relevance: Floats
    points: Floats

    def explain(self, place: int) -> dict[str, float]:
        earned = zip([*WEIGHTS, "repeats"], self.points[:, place].round(3).tolist(), strict=True)
        return {name: points for name, points in earned if points}


NOTHING = Ranking(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0)))


def rank(evidence: MatchFeatures, question: Question, min_similarity: float) -> Ranking:
    """The best hit's relevance is how directly the query is met, and the rest fall off from it."""
    places = np.flatnonzero(answering(evidence, question, min_similarity))
    if not len(places):
        return NOTHING
    features, weights = evidence.features, np.array(list(WEIGHTS.values()))
    values = np.array([features[name] for name in WEIGHTS]).take(places, 1)
    points = values * np.where(features["dialogue"][places], weights[:, 1:], weights[:, :1])
    totals, copies = points.sum(axis=0), np.empty(len(places))
    order = _best_first(totals)
    copies[order] = repeats(places[order], evidence.wordings, evidence.vectors)
    points = np.vstack([points, _POINTS_PER_DOUBLING_OF_COPIES * np.log2(1 + copies)])
    if copies.any():
        order = _best_first(totals := totals + points[-1])
    directness = np.fmax(features["coverage"], evidence.similarity)[places].max()
    top = min(1.0, (1 + max(float(directness), 0)) / 2)
    relevance = top * np.exp((totals[order] - totals.max()) / _POINTS_PER_E)
    return Ranking(evidence.rows[places[order]], relevance, points.take(order, 1))


def _best_first(totals: Floats) -> Integers:
    """Of equals, the newest."""
    return totals.argsort(kind="stable")[::-1]


def answering(evidence: MatchFeatures, question: Question, min_similarity: float) -> Mask:
    """Those that match, the turns around them, and those that the query points to.

    Unless something matches well, a word in common is taken for chance and nothing answers. What
    occurred in a period that the query names always does.
    """
    rows, similarity, coverage = evidence.rows, evidence.similarity, evidence.features["coverage"]
    worded, named = (coverage > 0) | (evidence.features["same_words"] > 0), question.named[rows]
    alike = _close_in_meaning(evidence, min_similarity)
    near = np.isnan(similarity) | (similarity >= min_similarity * 2 / 3)
    dated = question.dated[rows]
    convincing = (coverage >= _ENOUGH_COVERAGE) | (worded & (near | named)) | alike | dated
    if not convincing.any():
        return convincing
    matching = np.zeros(len(question.named), np.bool_)
    matching[rows] = worded | alike
    beside = np.any([matching[one] for one in evidence.around], axis=0)
    far = (
        (similarity < min_similarity / 6)
        & (evidence.around[0] == NONE)
        & (evidence.around[1] == NONE)
    )
    answers: Mask = matching[rows] | beside | dated | (named & ~far)
    return answers


def _close_in_meaning(evidence: MatchFeatures, min_similarity: float) -> Mask:
    """A statement that only implies the answer, as a move implies a home, has a low cosine.

    So the bar is only as high as chance requires. The best of n unrelated rows rises with √(ln n),
    and the bar rises likewise, up to `min_similarity`. A row with several vectors has had several
    chances, and gets no allowance. The allowance is a share of the way from that setting to 1, so
    it shrinks for a model whose cosines are all high.
    """
    share = max(_ALLOWANCE_FOR_ONE_ROW - _LUCK_OF_ROWS * np.sqrt(np.log(evidence.searched)), 0)
    bar = min_similarity - np.where(evidence.pieced, 0, share * (1 - min_similarity))
    closest = np.nan_to_num(evidence.similarity).max()
    close: Mask = evidence.similarity >= np.maximum(bar, _SHARE_OF_THE_CLOSEST * closest)
    return close
