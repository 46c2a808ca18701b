"""To forget: a retraction takes a turn's facts with it, or a fact's turns.

Each goes one step. What is derived from these in turn is left, and doubted.
"""

from collections.abc import Sequence

from ledger.domain.beliefs import beliefs as rules
from ledger.domain.core.copies import check_copies
from ledger.domain.intake import intake
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.conversations import threads
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.write import Write
from ledger.service.memories import summaries
from ledger.store.models.erasure import referring_to
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief, Retraction
from ledger.wire.common import Record
from ledger.wire.intake import IntakeItem, IntakeResolution
from ledger.wire.memories import Memory


def drawn_from(view: View, memory: Memory) -> list[Record]:
    """A summary stands for its originals, and an edited turn for its earlier versions."""
    sources = [*(one.id for one in threads.versions(view, memory)), *memory.summarises]
    return _derived_from(view, sources)


def retract_facts(write: Write, memory: Memory, reason: str | None) -> None:
    derived = drawn_from(write.view(), memory)
    check_copies("reason", reason, len(derived), "fact", write.settings.max_request_bytes)
    for belief in derived:
        if isinstance(belief, Belief):
            write.emit(rules.retract(Retraction(reason=reason), belief, None, write.mint(BELIEFS)))
    _turn_down(write, derived, reason)


def drop_held_facts(write: Write, turns: Sequence[Memory], reason: str) -> None:
    """Nobody should be asked to confirm words that their speaker has replaced."""
    if said := [one.id for one in turns if one.role == "user"]:
        _turn_down(write, _derived_from(write.view(), said), reason)


def retract_turns(write: Write, belief: Belief, reason: str | None) -> None:
    limit = write.settings.max_request_bytes
    check_copies("reason", reason, len(belief.derived_from), "turn", limit)
    write.want_any(belief.derived_from)
    for source in belief.derived_from:
        if (memory := write.find(MEMORIES, source)) is not None and write.scope.sees(memory):
            summaries.retract(write, memory, reason)


def held_among(records: Sequence[Record]) -> list[IntakeItem]:
    """Those that wait for a person."""
    items = (one for one in records if isinstance(one, IntakeItem))
    return [item for item in items if item.status == "conflict" and item.resolution is None]


def _derived_from(view: View, sources: Sequence[str]) -> list[Record]:
    found = referring_to(view, sources, ["derives"])
    return [one.record for one in found if view.scope.sees(one.record)]


def _turn_down(write: Write, records: Sequence[Record], reason: str | None) -> None:
    refusal = IntakeResolution(action="keep", reason=reason)
    for item in held_among(records):
        write.emit(intake.resolve(item, [], refusal, None))
