"""Whether somebody said when a belief began. Otherwise it only begins when it became known."""

from ledger.domain.core.lineage import corrected_id
from ledger.wire.beliefs import Belief
from ledger.wire.relationships import Relationship
from ledger.wire.time import MINUTE, Time


def has_a_given_start(record: Belief | Relationship) -> bool:
    start = record.valid_from
    if start is None or start == record.recorded_at:
        return False
    if isinstance(record, Relationship):
        if corrected_id(record.metadata) is None:
            return True
    elif record.restates or start == record.said_at:
        return False
    elif record.extractor is None and record.supersedes is None:
        return True
    # The start may be that of an earlier turn or of a mistake. People name a day or a minute.
    return start.micros % MINUTE == 0 or start > record.recorded_at


def known_since(record: Belief | Relationship) -> Time:
    """For one without a given start. A remainder begins after it became known."""
    if isinstance(record, Belief) and record.restates:
        return record.said_at or record.recorded_at
    return record.valid_from or record.recorded_at
