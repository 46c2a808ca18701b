"""The one scorer: which candidates answer a query at all, and how well."""

from typing import NamedTuple

import numpy as np

from ledger.recall.arrays import Floats, Integers, Mask
from ledger.recall.evidence import Evidence
from ledger.recall.question import Question

WEIGHTS: dict[str, tuple[float, float]] = {
    "keywords": (0.33, 2.24),
    "coverage": (0.95, 1.35),
    "same_words": (12.0, 12.0),
    "meaning": (0.39, 0.86),
    "nearby_keywords": (2.68, 0.0),
    "nearby_meaning": (0.32, 0.0),
    "question_keywords": (0.55, 0.0),
    "question_meaning": (0.18, 0.0),
    "thread_keywords": (1.53, 0.0),
    "thread_meaning": (0.25, 0.0),
    "turn": (-0.33, 0.0),
    "speaker": (2.7, 2.7),
    "day": (4.48, 4.48),
    "month": (3.35, 3.35),
    "year": (0.72, 0.72),
    "length": (0.13, 0.47),
    "tells_when": (2.0, 2.0),
    "tells_time": (0.34, 0.34),
    "asks": (-0.78, -0.78),
    "first_person": (0.54, 0.54),
    "names": (0.8, 0.8),
    "alone": (0.0, -0.07),
}
"""Points for each unit of evidence, in a thread and standing alone. `ops.bench.recall_weights`
fits them."""

_POINTS_PER_E = 3
_ENOUGH_COVERAGE = 0.5


class Ranking(NamedTuple):
    """The rows that answer, best first. `points` has a column for each, and a row per weight."""

    rows: Integers
    relevance: Floats
    points: Floats

    def explain(self, place: int) -> dict[str, float]:
        earned = zip(WEIGHTS, self.points[:, place].round(3).tolist(), strict=True)
        return {name: points for name, points in earned if points}


NOTHING = Ranking(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0)))


def rank(evidence: Evidence, question: Question, min_similarity: float) -> Ranking:
    """The best hit's relevance is how directly the query is met, and the rest fall off from it."""
    places = np.flatnonzero(answering(evidence, question, min_similarity))
    if not len(places):
        return NOTHING
    features, weights = evidence.features, np.array(list(WEIGHTS.values()))
    values = np.array([features[name][places] for name in WEIGHTS])
    points = values * weights[:, features["alone"][places].astype(int)]
    totals = points.sum(axis=0)
    order = np.lexsort([-places, -totals])
    directness = np.fmax(features["coverage"], evidence.similarity)[places].max()
    top = min(1.0, (1 + max(float(directness), 0)) / 2)
    relevance = top * np.exp((totals[order] - totals.max()) / _POINTS_PER_E)
    return Ranking(evidence.rows[places[order]], relevance, points[:, order])


def answering(evidence: Evidence, question: Question, min_similarity: float) -> Mask:
    """Those that match, the turns around them, and those that the query points to.

    Unless something matches well, a word in common is taken for chance and nothing answers.
    """
    rows, similarity, coverage = evidence.rows, evidence.similarity, evidence.features["coverage"]
    worded, named = (coverage > 0) | (evidence.features["same_words"] > 0), question.named[rows]
    alike = similarity >= max(min_similarity, np.nan_to_num(similarity).max() * 0.6)
    near = np.isnan(similarity) | (similarity >= min_similarity * 2 / 3)
    convincing = (coverage >= _ENOUGH_COVERAGE) | (worded & (near | named)) | alike
    if not convincing.any():
        return convincing
    matching = np.zeros(len(question.named), np.bool_)
    matching[rows] = worded | alike
    beside = np.any([matching[one] for one in evidence.around], axis=0)
    far = (similarity < min_similarity / 6) & (evidence.features["alone"] > 0)
    answers: Mask = matching[rows] | beside | (named & ~far)
    return answers
