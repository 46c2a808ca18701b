from collections.abc import Sequence

from ledger.service.write import Write
from ledger.wire.common import Record


def restore_originals(write: Write, erased: Sequence[Record]) -> None:
    """Bring back the surviving originals of erased summaries."""
