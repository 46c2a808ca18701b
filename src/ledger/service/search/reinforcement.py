"""Being recalled strengthens a memory."""

from ledger.domain.core.scope import Owner
from ledger.domain.memories import memories as rules
from ledger.projections.memories import memories as model
from ledger.projections.memories.memories import MEMORIES, RECALLS
from ledger.service.engine.findings import Findings
from ledger.service.engine.use_cases import writes
from ledger.service.engine.write import Write
from ledger.wire.recall import RecallQuery


@writes("reinforcement.reinforce")
def reinforce(write: Write, hits: Findings[list[int]], _query: RecallQuery) -> None:
    """Append one event for these positions, less those that are gone or read-only here."""
    unit, scope = write.unit(MEMORIES), write.scope
    for position in hits.value:
        unit.want_record(position)
    found = [one for position in hits.value if (one := unit.at(position))]
    own = [one for one in found if one.status == "active" and scope.sees(one)]
    current = model.strengthened(write.view(), own)
    owner = Owner(scope.user_id, scope.agent_id)
    write.emit(rules.reinforce(current, owner, write.now, write.mint(RECALLS)))
