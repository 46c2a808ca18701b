"""The vectors that requests have just made, so that a text is embedded once.

In a chat, a message is first a query, then a new record that the next search needs at once, and
then a record for the background job. Each would embed it again.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from threading import Lock
from typing import NamedTuple

from ledger.recall.arrays import Floats
from ledger.recall.embedders import RefusedError
from ledger.recall.refusals import VectorOrRefusal


class OwnedText(NamedTuple):
    """Owners share no vectors, or a quick reply would tell that another had said the same."""

    tenant_id: int
    user_id: str | None
    text: str


class RecentVectors:
    """The latest `size` vectors, each under a hash of its text and owner."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, Lock()
        self._vectors: OrderedDict[bytes, Floats] = OrderedDict()

    def each(
        self, texts: Sequence[OwnedText], embed: Callable[[list[str]], Iterable[VectorOrRefusal]]
    ) -> Iterator[VectorOrRefusal]:
        """In order. `embed` is given only the texts whose vectors are not here."""
        known = [self._vectors.get(_key(text)) for text in texts]
        made = iter(embed([one.text for one, had in zip(texts, known, strict=True) if had is None]))
        return (next(made) if vector is None else vector for vector in known)

    def keep(self, texts: Sequence[OwnedText], outcomes: Sequence[VectorOrRefusal]) -> None:
        with self._lock:
            for text, outcome in zip(texts, outcomes, strict=True):
                if not isinstance(outcome, RefusedError):
                    self._vectors[_key(text)] = outcome
            while len(self._vectors) > self._size:
                self._vectors.popitem(last=False)


def _key(text: OwnedText) -> bytes:
    return blake2b(repr(text).encode(), digest_size=16).digest()
