"""`client.extractors`."""

from typing import Unpack

from ledger.client import keywords
from ledger.client.calls import M, Namespace, call
from ledger.client.channels import Steps
from ledger.wire import endpoints
from ledger.wire.extraction import ExtractorScore


class Extractors(Namespace[M]):
    """The models that have proposed facts."""

    @call
    def list(self, **more: Unpack[keywords.ExtractorsQuery]) -> Steps[list[ExtractorScore]]:
        """Count what each proposed, and what became of it. Only errors that were found count."""
        scores = yield from self._read(endpoints.EXTRACTORS_QUERY, more)
        return scores.items


NAMESPACES = {"extractors": Extractors}
