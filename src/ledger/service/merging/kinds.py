"""Which kinds of record a merge takes."""

from typing import Any

from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES
from ledger.projections.intake.intake import INTAKE
from ledger.projections.memories.memories import LINKS, MEMORIES, RECALLS
from ledger.projections.people.reminders import REMINDERS
from ledger.projections.people.signals import SIGNALS
from ledger.store.models.records import RecordTable

_MERGED: tuple[RecordTable[Any], ...] = (
    *(BELIEFS, RELATIONSHIPS, INTAKE, MEMORIES, LINKS, RECALLS),
    *(DECISIONS, OUTCOMES, SIGNALS, REMINDERS),
)
"""The others, such as agents, shares and holds, say how one ledger is run and who may use it."""

TABLE_OF = {event.TYPE: table for table in _MERGED for event in table.events}
"""By the type of an event."""
