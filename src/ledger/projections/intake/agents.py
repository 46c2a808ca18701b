"""Agent definitions, with every earlier version."""

from ledger.domain.intake import agents
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.wire.agents import Agent

AGENTS = RecordTable(
    kind="agent",
    name="agents",
    state=Agent,
    prefix=None,
    events=agents.EVENTS,
    evolve=agents.evolve,
    columns=[Column("id", TEXT), Column("deleted", value=lambda agent: int(agent.deleted))],
    indexes={"id": ("id", "until")},
    common=lambda _agent: True,
)
PROJECTION = Projection("agents", version=1, records=[AGENTS])
