"""What speaks against a turn because of the thread that it is in.

A question asks for a turn, but a message carries on an earlier conversation: most likely a recent
one, which as a whole has the message's words. Both measures are 0 for the best thread and for a
record in no thread, so they never push a belief down.
"""

import numpy as np

from ledger.recall.arrays import Floats, Integers
from ledger.recall.index import NONE, Index
from ledger.recall.keywords import Keywords


def against_threads(
    index: Index, seen: Integers, keywords: Keywords, rows: Integers
) -> tuple[Floats, Floats]:
    """For each of the rows: how far its thread's words fall short of the best thread's, and the
    logarithm of its thread's place, counted from the latest. Only the `seen` rows count.
    """
    turns = seen[index["thread"][seen] != NONE]
    if not len(turns):
        return np.zeros(len(rows)), np.zeros(len(rows))
    in_use = np.bincount(index["thread"][turns]) > 0
    codes, threads = np.flatnonzero(in_use), in_use.cumsum()[index["thread"][turns]] - 1
    scores = keywords.of_threads(turns, threads)
    ends = np.full((2, len(codes)), np.iinfo(np.int64).min)
    np.maximum.at(ends[0], threads, index["first"][turns])
    np.maximum.at(ends[1], threads, index["time"][turns])
    shortfall, age = np.zeros((2, codes[-1] + 1))
    shortfall[codes] = scores.max() - scores
    age[codes[np.lexsort(ends)]] = np.log(np.arange(len(codes), 0, -1))
    own = index["thread"][rows]
    return shortfall[own], age[own]
