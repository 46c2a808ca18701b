"""Groups texts that are about the same thing."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set

import numpy as np

from ledger.recall.arrays import Floats
from ledger.recall.words import STOP_WORDS, term_of, words_of

_COSINE_WITH_A_TOPIC_WORD, _COSINE_WITH_NO_WORD, _COSINE_WITH_A_FRAME_WORD = 0.4, 0.6, 0.85
_SHARE_OF_WORDS = 0.25
# Whom a statement is about, and that they like or have something, is its frame and not its
# topic. A shared frame alone makes vectors alike.
_SUBJECT = re.compile(r"^\w+(?:['’]s(?= )|(?= \w*(?:s|ed)\b))")
_FRAME = "like love enjoy prefer hate dislike want need use own get go make say mention always"


def groups_of(texts: Sequence[str], vectors: Floats | None) -> list[list[int]]:
    """Each group is one text and those like it, so no chain leads from one topic to another.

    The text with the most like it goes first. Without vectors, shared words decide.
    """
    shares = _shared_words([_SUBJECT.sub("", one) for one in texts], {*_FRAME.split(), *STOP_WORDS})
    if vectors is None:
        alike = shares >= _SHARE_OF_WORDS
    else:
        needed = np.select(
            [shares > 0, _shared_words(texts, STOP_WORDS) == 0],
            [_COSINE_WITH_A_TOPIC_WORD, _COSINE_WITH_NO_WORD],
            _COSINE_WITH_A_FRAME_WORD,
        )
        alike = vectors @ vectors.T >= needed
    np.fill_diagonal(alike, True)
    free, groups = np.ones(len(texts), np.bool_), []
    for centre in np.argsort(-alike.sum(axis=1), kind="stable"):
        if free[centre]:
            groups.append(np.flatnonzero(alike[centre] & free).tolist())
            free[groups[-1]] = False
    return groups


def _shared_words(texts: Sequence[str], ignored: Set[str]) -> Floats:
    """For each pair, Dice's coefficient of their other words."""
    having, sizes = defaultdict(list), np.zeros(len(texts), np.float32)
    left_out = set(map(term_of, ignored))
    for place, text in enumerate(texts):
        terms = set(map(term_of, words_of(text, query=True))) - left_out
        sizes[place] = len(terms)
        for term in terms:
            having[term].append(place)
    shared = np.zeros((len(texts), len(texts)), np.float32)
    for places in having.values():
        shared[np.ix_(places, places)] += 1
    shares: Floats = 2 * shared / np.add.outer(sizes, sizes).clip(1)
    return shares
