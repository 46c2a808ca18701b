"""The kinds of array that search works with."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def best(values: Floats, count: int) -> Integers:
    """The places of the highest values, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(-values, count)[:count]


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-9)[..., None]
    return scaled
