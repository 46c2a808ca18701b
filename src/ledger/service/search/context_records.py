"""Reads the records that a context chooses from."""

from collections.abc import Sequence
from typing import NamedTuple

from ledger.domain.core.scope import is_near
from ledger.domain.ids import position_in
from ledger.domain.search.context_sources import turns_of
from ledger.projections.beliefs import beliefs, relationships
from ledger.projections.memories import memories
from ledger.recall.history import history_of
from ledger.recall.index import Index
from ledger.recall.leads import Lead
from ledger.store.models.presenting import present_all
from ledger.store.models.records import COMMON
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.context import ContextQuery
from ledger.wire.memories import Memory
from ledger.wire.people import Identity
from ledger.wire.recall import RecallQuery
from ledger.wire.relationships import Relationship

MOST_WEIGHED, _LEAST_WEIGHED = 2000, 100
_TOKENS_PER_MEMORY = 4
"""No turn is shorter, so a history of more turns cannot fit, and only its newest are read."""
_TOKENS_PER_LATEST_TURN, _LEAST_LATEST_TURNS = 40, 50
"""Beside a query's matches, the latest turns get only a tenth of the room, so fewer are read."""

Shown = Belief | Memory | Relationship


class Read(NamedTuple):
    """`records` are by position. `unread` counts what they and the identity leave out."""

    records: dict[int, Shown]
    unread: int
    is_whole: bool


class Search(NamedTuple):
    """What a query led to, the user's index, and how many turns the prompt already has."""

    leads: Sequence[Lead]
    searched: Index
    known_turns: int


def read(view: View, identity: Identity, query: ContextQuery, search: Search | None) -> Read:
    """The pinned and the newest of each kind, and what the query leads to."""
    most = min(max(query.max_tokens // _TOKENS_PER_MEMORY, _LEAST_WEIGHED), MOST_WEIGHED)
    if search is None:
        notes, count = _newest(view, identity.user_id, query, most)
    else:
        notes, count = _beside_matches(view, identity.user_id, query, most, search)
    is_whole = count <= most
    public, public_count = memories.public(view, most // 2, query.project)
    common = beliefs.holding(view).where(user_id=COMMON).near(query.project)
    facts = common.pinned_first(most)
    count += public_count + (common.count() if len(facts) == most else len(facts))

    records: dict[int, Shown] = {
        record.position: record
        for record in (
            *(belief for person in identity.people for belief in person.beliefs),
            *identity.memories,
        )
    }
    in_identity = len(records)
    by_position = {note.position: note for note in (*notes, *public)}
    wanted = {
        position
        for lead in (search.leads if search else ())
        for position in (lead.position, lead.question, lead.answer, *lead.later)
        if position is not None
    }
    missing = wanted - {*records, *by_position, *(fact.position for fact in facts)}
    if missing:
        by_position |= {note.position: note for note in memories.active(view).at(sorted(missing))}
    if missing := missing - by_position.keys():
        facts += beliefs.holding(view).at(sorted(missing))
    # The turns that extracted beliefs came from.
    said = {
        position_in(name, "mem") or 0
        for record in (*records.values(), *facts)
        if isinstance(record, Belief)
        for name in turns_of(record)
    }
    if missing := said - by_position.keys():
        by_position |= {note.position: note for note in memories.active(view).at(sorted(missing))}
    found: tuple[Belief | Memory, ...] = (
        *present_all(view, beliefs.BELIEFS, facts),
        *memories.strengthened(view, list(by_position.values())),
    )
    records |= {record.position: record for record in found if is_near(record, query.project)}
    count += sum(getattr(record, "document", None) is not None for record in records.values())
    unread = count - (len(records) - in_identity)
    edges = relationships.holding(view).where(user_id=identity.user_id).all()
    return Read(records | {edge.position: edge for edge in edges}, unread, is_whole)


def _newest(view: View, user_id: str, query: ContextQuery, most: int) -> tuple[list[Memory], int]:
    """The user's memories to weigh, and how many there are in all."""
    own = memories.without_passages(view).where(user_id=user_id).near(query.project)
    found = own.pinned_first(most)
    count = own.count() if len(found) == most else len(found)
    if count > most:  # Or a long chat would bury the notes that were made before it.
        found += own.filter(memories.IN_NO_THREAD).all(limit=most)
    return found, count


def _beside_matches(
    view: View, user_id: str, query: ContextQuery, most: int, search: Search
) -> tuple[list[Memory], int]:
    """As `_newest`, at a cost that hardly grows with the history."""
    index, asked = search.searched, RecallQuery(query="", user_id=user_id, kinds=["memory"])
    rows = index.visible(asked, view.scope.agent_id, view.now) & index.near(query.project)
    rows &= index["of_document"] == 0
    latest = min(max(query.max_tokens // _TOKENS_PER_LATEST_TURN, _LEAST_LATEST_TURNS), most)
    history = history_of(index, rows, most, latest + search.known_turns)
    own = memories.active(view).where(user_id=user_id).near(query.project)
    pinned = own.through("pinned").all(limit=most)
    return pinned + memories.active(view).at(history.positions), history.size
