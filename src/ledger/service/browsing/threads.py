"""Read conversations, with the facts that were drawn from each turn."""

from collections.abc import Sequence

from msgspec import Struct

from ledger.domain.beliefs.items import is_unindexed
from ledger.projections.browsing import browsing
from ledger.projections.conversations import threads
from ledger.projections.memories.memories import MEMORIES, active
from ledger.service.browsing.standings import ShownBelief, standings
from ledger.service.engine.use_cases import reads
from ledger.service.search.outdated import what_is_outdated
from ledger.store.models.rows import write_cursor
from ledger.store.models.view import View
from ledger.wire.common import Page, PagedPast, Past
from ledger.wire.conversations import ThreadQuery
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory

_MOST_FACTS = 300
_TURNS_BEFORE = 2


class ShownTurn(Struct, frozen=True):
    """A turn with the facts drawn from it.

    `proposals` made no fact: they are held, were turned down, or ended a belief.
    `partial`: there are too many facts for one page, so it may have more.
    """

    memory: Memory
    facts: list[ShownBelief]
    proposals: list[IntakeItem]
    partial: bool
    outdated: bool
    outdated_parts: list[str]


class TurnLocation(Struct, frozen=True):
    """Where a turn is in its thread. `cursor` starts the turn's thread a little before it."""

    turn: Memory
    cursor: str | None


@reads()
def query(view: View, user_id: str, query: PagedPast) -> Page[Memory]:
    """List the last turn of each of a user's threads, newest first."""
    return browsing.last_turns(view, user_id, query.cursor, query.limit)


@reads()
def turns(view: View, thread: str, query: PagedPast) -> Page[ShownTurn]:
    """List a thread's active turns, oldest first."""
    page = threads.page(
        view,
        ThreadQuery(thread=thread, user_id=query.user_id, cursor=query.cursor, limit=query.limit),
    )
    return Page(_with_facts(view, page.items), page.next_cursor)


@reads()
def turn(view: View, memory_id: str, _query: Past) -> ShownTurn:
    """Read any memory as a turn."""
    return _with_facts(view, [view.get(MEMORIES, memory_id)])[0]


@reads()
def place(view: View, memory_id: str, _query: Past) -> TurnLocation:
    """Find a turn in its thread."""
    turn = view.get(MEMORIES, memory_id)
    rows = active(view).where(user_id=turn.user_id, thread=turn.thread)
    rows.between("record", None, turn.first_position or turn.position)
    left_out = rows.all(limit=_TURNS_BEFORE + 1)[_TURNS_BEFORE:]
    return TurnLocation(turn, write_cursor(left_out[0].position) if left_out else None)


def _made_no_fact(item: IntakeItem) -> bool:
    if item.status == "conflict":
        return item.resolution in (None, "keep") or item.act == "end"
    return item.status == "accepted" and item.act == "end"


def _with_facts(view: View, memories: Sequence[Memory]) -> list[ShownTurn]:
    ids = [one.id for one in memories]
    found = browsing.derived_from(view, ids, _MOST_FACTS + 1)
    items = [item for item in browsing.proposed_from(view, ids) if _made_no_fact(item)]
    facts = standings(view, [one for one in found[:_MOST_FACTS][::-1] if not is_unindexed(one)])
    stale = what_is_outdated(view, memories)
    return [
        ShownTurn(
            memory,
            [one for one in facts if memory.id in one.belief.derived_from],
            [item for item in items[-_MOST_FACTS:] if memory.id in item.derived_from],
            partial=max(len(found), len(items)) > _MOST_FACTS,
            outdated=memory.id in stale,
            outdated_parts=stale[memory.id].parts if memory.id in stale else [],
        )
        for memory in memories
    ]
