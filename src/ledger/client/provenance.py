"""What a model was given for a reply. An adapter stores it with that reply."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ledger.wire.conversations import MOST_EVIDENCE


class Provenance(NamedTuple):
    """`position` is None if the ledger gave nothing, and `model` if the framework names none."""

    ids: tuple[str, ...] = ()
    position: int | None = None
    model: str | None = None

    def with_more(self, ids: Iterable[str], position: int | None) -> "Provenance":
        positions = [known for known in (self.position, position) if known is not None]
        every = tuple(dict.fromkeys([*self.ids, *ids]))
        return Provenance(every, max(positions, default=None), self.model)

    def fields(self) -> dict[str, Any]:
        """Of an assistant's message. Past the limit, the ids that came first are kept."""
        fields = {
            "evidence": [*self.ids[:MOST_EVIDENCE]],
            "seen_position": self.position,
            "model": self.model,
        }
        return {name: value for name, value in fields.items() if value}
