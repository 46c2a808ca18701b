"""What a proposal's dates mean, given the user's day on which it was said."""

from datetime import timedelta

from msgspec.structs import replace

from ledger.domain.core.calendars import Calendar
from ledger.domain.core.validity import end_meant
from ledger.domain.intake.proposals import Proposal
from ledger.wire.beliefs import Cardinality
from ledger.wire.memories import Memory
from ledger.wire.time import SECOND, Time


def as_meant(
    proposal: Proposal, turn: Memory, calendar: Calendar, cardinality: Cardinality
) -> Proposal:
    start, last, said = proposal.valid_from, proposal.valid_to, turn.occurred_at
    today, end = calendar.day(said, turn.utc_offset_minutes), end_meant(last)
    if start is not None and start > said:
        # East of Greenwich, the user's day begins before its date does, and the fact holds.
        is_today = start.is_date and start.as_given == today
        # An appointment is worth knowing before its day.
        is_appointment = cardinality == "many" and last is not None and last.date() == start.date()
        if is_today or is_appointment:
            start = None
    if last is not None and end is not None and end <= said and last.as_given == today:
        # West of Greenwich, the user's day goes on after its date has ended.
        offset = calendar.local(said, turn.utc_offset_minutes).utcoffset() or timedelta()
        end = Time.from_micros(end.micros - offset // timedelta.resolution - SECOND)
    return replace(proposal, valid_from=start, valid_to=end)
