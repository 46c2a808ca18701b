"""Take back a turn as if it had not been said. What was said elsewhere stays."""

from msgspec.structs import replace

from ledger.domain.beliefs.items import is_session_item
from ledger.domain.corrections import forgetting as rules
from ledger.projections.conversations import threads
from ledger.service.audit.traces import is_restated
from ledger.service.engine.write import Write
from ledger.service.extraction.undo import undo_proposals_of
from ledger.service.memories import forgetting
from ledger.service.memories.reach import Reach
from ledger.store.models.erasure import referring_to
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.corrections import Forgotten
from ledger.wire.errors import ValidationError
from ledger.wire.memories import Memory


def take_back(write: Write, turn: Record, reason: str | None) -> Forgotten:
    if not isinstance(turn, Memory):
        raise ValidationError("needs the id of a turn or another memory", field="take_back")
    versions = threads.versions(write.view(), turn)
    names = {version.id for version in versions}
    undone = undo_proposals_of(write, versions) if rules.is_standing(turn) else []
    view = write.view()
    going: list[Record] = [*versions]
    staying, kept = [], []
    for _table, belief in referring_to(view, list(names), ["derives"]):
        if not (isinstance(belief, Belief) and view.scope.sees(belief)):
            continue
        if names.isdisjoint(belief.derived_from) or not rules.is_standing(belief):
            continue
        if is_session_item(belief):
            going.append(belief)
        elif is_restated(view, belief, names):
            staying.append(belief)
        elif rules.needs_a_person(belief):
            kept.append(belief.id)
        else:
            going.append(belief)
    forgetting.loosen(write, Reach(going, staying, []))
    gone = forgetting.retract(write, going, reason, forgotten=False)
    facts = [record.id for record in undone if isinstance(record, Belief)]
    proposals = [record.id for record in undone if not isinstance(record, Belief)]
    return replace(gone, facts=[*facts, *gone.facts], proposals=proposals, kept=kept)
