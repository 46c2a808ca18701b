"""Vectors as they are stored: one signed byte for each dimension.

Only a vector's direction counts, so it is scaled until its largest number is 127, and the scale is
not kept.
"""

import numpy as np

from ledger.recall.arrays import Floats, unit


def to_bytes(vectors: Floats) -> bytes:
    """One vector, or several one after another."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True).clip(1e-9)
    return bytes(np.rint(vectors * (127 / largest)).astype(np.int8).tobytes())


def from_bytes(stored: bytes, dimensions: int) -> Floats:
    """A row of length 1 for each vector. One that is all zeros stays so."""
    return unit(np.frombuffer(stored, np.int8).reshape(-1, dimensions).astype(np.float32))
