"""Joins a run to the trace of the request that stored its turns, if that was in this process."""

from collections import OrderedDict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from threading import Lock

from ledger import tracing
from ledger.wire.memories import Memory

_MOST_REQUESTS = 1000


class Traces:
    """The trace headers of the latest requests, by their last turn."""

    def __init__(self) -> None:
        self._parents: OrderedDict[tuple[int, str], dict[str, str]] = OrderedDict()
        self._changing = Lock()

    def note(self, tenant_id: int, said: Sequence[Memory]) -> None:
        if said and tracing.is_on():
            with self._changing:
                self._parents[tenant_id, said[-1].id] = tracing.headers()
                if len(self._parents) > _MOST_REQUESTS:
                    self._parents.popitem(last=False)

    def span(self, tenant_id: int, said: Sequence[Memory]) -> AbstractContextManager[tracing.Span]:
        """Of a run that covers several requests, the latest is the parent."""
        parents = (self._parents.get((tenant_id, turn.id)) for turn in reversed(said))
        return tracing.span("ledger.extraction", headers=next(filter(None, parents), None))
