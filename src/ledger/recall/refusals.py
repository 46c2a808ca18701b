"""Getting past what an embedder refuses: a batch that is too large, or one text.

An endpoint may say either with any 4xx or a 500, as it says that it is down or that a key is wrong.
So a refusal counts only while the embedder still takes a plain text.
"""

import math
import secrets
import time
from collections.abc import Callable, Iterator

from ledger.recall.arrays import Floats
from ledger.recall.embedders import RefusedError

VectorOrRefusal = Floats | RefusedError

_KEEP_SIZE_SECONDS = 60
# How often a text is offered again before each further plain one. It is uneven, so that a fault
# that comes in turns, as of one dead server behind a balancer, cannot hit the text alone.
_OFFERS = (2, 1, 0, 1, 3)


class Splitter:
    """Finds the texts in a batch that an embedder refuses.

    It halves a refused batch, and keeps for a while to the size that was taken.
    """

    def __init__(self, vectors: Callable[[list[str]], Floats]) -> None:
        self._vectors = vectors
        self._size, self._size_until = 0, -math.inf

    def each(self, texts: list[str], *, insist: bool) -> Iterator[VectorOrRefusal]:
        """A vector or a refusal for each text, in order. An outage raises, after those before it.

        insist: make sure of a refusal, since it will be recorded.
        """
        while texts:
            batch = texts[: self._size] if time.monotonic() < self._size_until else texts
            outcomes: list[VectorOrRefusal]
            try:
                outcomes = list(self._vectors(batch))
            except RefusedError as refusal:
                self._require_service()
                if len(batch) > 1:
                    self._size = math.ceil(len(batch) / 2)
                    self._size_until = time.monotonic() + _KEEP_SIZE_SECONDS
                    continue
                self._size_until = -math.inf  # The size was not at fault.
                outcomes = [self._insist(batch[0], refusal) if insist else refusal]
            yield from outcomes
            texts = texts[len(batch) :]

    def _insist(self, text: str, refusal: RefusedError) -> VectorOrRefusal:
        for offers in _OFFERS:
            for _ in range(offers):
                try:
                    vector: Floats = self._vectors([text])[0]
                except RefusedError as again:
                    refusal = again
                else:
                    return vector
            self._require_service()
        return refusal

    def _require_service(self) -> None:
        """The text is new each time, or a gateway's cache could answer for a dead model."""
        self._vectors([f"note {secrets.randbelow(10**9)}"])
