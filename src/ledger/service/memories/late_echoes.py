"""Forgets what was said while a forget ran, and is stored after it.

"Forget that I have epilepsy" and the reply to it reach the ledger once the tool has been used.
"""

from collections.abc import Iterable, Mapping, Sequence

from ledger.domain.beliefs.belief_events import BeliefRetracted
from ledger.domain.beliefs.items import is_session_item
from ledger.domain.beliefs.relationships import RelationshipRetracted
from ledger.domain.corrections.wordings import Wordings
from ledger.domain.memories.memory_events import MemoryRetracted
from ledger.projections.conversations import replies
from ledger.projections.memories.memories import MEMORIES
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting
from ledger.service.memories.echoes import terms_of
from ledger.service.memories.reach import reach
from ledger.store.log import log
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.memories import Memory

_RETRACTIONS = (BeliefRetracted, MemoryRetracted, RelationshipRetracted)
_LATEST_TURNS = 32
_MOST_RETRACTIONS = 1000


def forget_turns(write: Write, saw: Mapping[str, Sequence[Record]]) -> bool:
    """`saw` has the evidence of each reply that this command stores, by the reply's id.

    A reply goes if it repeats evidence that has been forgotten. So does the turn that it answers,
    if the forget ran during their exchange. Later, the user is saying it anew.
    Gives whether any turn went.
    """
    forgotten_at = _forgotten(write, (record for own in saw.values() for record in own))
    if not forgotten_at:
        return False
    view, going = write.view(), dict[str, Memory]()
    for reply_id, evidence in saw.items():
        gone = [record for record in evidence if record.id in forgotten_at]
        words, reply = Wordings(terms_of), write.written(MEMORIES, reply_id)
        for record in gone:
            words.add(record)
        turns = [reply]
        if gone and not _has_replied_since(view, reply, max(forgotten_at[own.id] for own in gone)):
            turns += replies.answered_by(view, reply)
        going |= {turn.id: turn for turn in turns if words.are_given_away_by(turn.content, set())}
    if going:
        _forget_only(write, list(going.values()))
    return bool(going)


def forget_exchange(write: Write, reply: Memory, asked_at: int) -> bool:
    """For a reply with no evidence, to a turn that an earlier command stored at `asked_at`.

    Either goes if it repeats what its user has forgotten between the two. That may have been in
    another chat, so the stricter test of words applies. Gives whether any turn went.
    """
    if not (gone := _forgotten_between(write, reply, asked_at)):
        return False
    words = Wordings(terms_of)
    for record in gone:
        words.add(record, is_incidental=isinstance(record, Memory) and replies.is_reply(record))
    turns = [reply, *replies.answered_by(write.view(), reply)]
    going = [turn for turn in turns if words.are_brought_up_by(turn.content, set(), set())]
    if going:
        _forget_only(write, going)
    return bool(going)


def forget_session_items(write: Write, beliefs: Sequence[Belief]) -> None:
    """A new item goes at once if it is derived from something that has been forgotten."""
    items = [belief for belief in beliefs if is_session_item(belief) and belief.derived_from]
    if not items:
        return
    sources = write.in_tenant({source for item in items for source in item.derived_from})
    gone = _forgotten(write, sources.values()).keys()
    going: list[Record] = [item for item in items if not gone.isdisjoint(item.derived_from)]
    forgetting.retract(write, going, None)


def _forget_only(write: Write, turns: Sequence[Memory]) -> None:
    """With their session items and held proposals. Their other words are not to be forgotten."""
    named = {turn.id for turn in turns}

    def stays(record: Record) -> bool:
        if isinstance(record, Memory):
            return record.id not in named
        if is_session_item(record):
            return named.isdisjoint(getattr(record, "derived_from", ()))
        return isinstance(record, Belief)

    found = reach(write.view(), turns, stays=stays)
    forgetting.loosen(write, found)
    forgetting.retract(write, found.taken, None)


def _forgotten(write: Write, records: Iterable[Record]) -> dict[str, int]:
    """By id, the position at which each was forgotten. Only a retracted record costs a read."""
    retracted = [own.position for own in records if getattr(own, "status", None) == "retracted"]
    if not retracted:
        return {}
    view, types = write.view(), [event.TYPE for event in _RETRACTIONS]
    connection, tenant_id = view.connection, view.head.tenant_id
    last = log.last_of_types(connection, tenant_id, retracted, types, view.position)
    return {
        entry.event.id: entry.position
        for entry in view.catalog.entries(log.at(connection, tenant_id, list(last.values())))
        if isinstance(entry.event, _RETRACTIONS) and entry.event.forgotten
    }


def _forgotten_between(write: Write, reply: Memory, after: int) -> list[Record]:
    """What a merge brings as forgotten was forgotten long before."""
    if after + 1 >= reply.position:
        return []
    end, types = write.appender, [event.TYPE for event in _RETRACTIONS]
    span = (after, reply.position, types, _MOST_RETRACTIONS)
    stored = log.first_of_types(end.connection, end.head.tenant_id, *span)
    ids = {
        event.id
        for event in (entry.event for entry in end.catalog.entries(stored))
        if getattr(event, "forgotten", False)
        and event.owner.user_id == reply.user_id
        and event.actor.merged_from is None
    }
    found = write.in_tenant(ids).values() if ids else ()
    return [record for record in found if write.scope.sees(record) and not is_session_item(record)]


def _has_replied_since(view: View, reply: Memory, position: int) -> bool:
    """Whether another exchange of its thread has ended since then."""
    rows = view.rows(MEMORIES).where(user_id=reply.user_id, thread=reply.thread)
    since = rows.between("record", position, reply.position).all(limit=_LATEST_TURNS)
    return any(replies.is_reply(turn) and turn.recorded_at < reply.recorded_at for turn in since)
