"""A user's memories as a whole, from their index. The database would walk them all to say this."""

from typing import NamedTuple

import numpy as np

from ledger.recall.arrays import Mask
from ledger.recall.index import NONE, Index


class History(NamedTuple):
    """How many memories a user has, and the positions of those that a context should weigh."""

    size: int
    positions: list[int]


def history_of(index: Index, memories: Mask, most: int, latest: int) -> History:
    """All, if there are no more than `most`. Else that many notes, and the `latest` turns."""
    size = int(np.count_nonzero(memories))
    if size <= most:
        return History(size, index["record"][memories].tolist())
    is_note = (index["thread"] == NONE) & (index["speaker"] == NONE)
    notes, turns = np.sort(index["record"][memories & is_note]), np.flatnonzero(memories & ~is_note)
    # Nearly all rows are in the order of time already, which a stable sort is quick to see.
    turns = turns[np.argsort(index["time"][turns], kind="stable")[-latest:]]
    return History(size, [*notes[-most:].tolist(), *index["record"][turns].tolist()])
