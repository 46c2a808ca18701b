"""Finds replies by the turn that they answer, and by the records that they saw.

A reply's evidence is stored once, in its event. A row for each record would take many times the
space of the reply, so a search reads the events of the replies that can have seen the record.

Each search gives what the view sees, of any status, oldest first. An outline of a record will do.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from ledger.domain.conversations.replies import unpack
from ledger.domain.conversations.resends import StoredTurn
from ledger.domain.memories.memory_events import TurnRecorded
from ledger.projections.conversations.conversations import turns_in
from ledger.projections.memories.memories import MEMORIES
from ledger.store.log import log
from ledger.store.models.rows import Rows
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.memories import Memory

_CHUNK_EVENTS = 500
_CHUNK_PLACES = 32
_c = MEMORIES.c


def replies_to(view: View, turns: Iterable[Record]) -> list[Memory]:
    """The replies that answer these turns. An edited turn's other versions have their own."""
    memories = _memories(view, turns)
    asked = [turn.position for turn in memories if turn.role == "user"]
    found: list[int] = []
    for position, event in _events(view, asked):
        run = list(_until_next_asked(view, event.conversation, event.place))
        versions = [stored for stored in run if stored.by_user]
        marked = view.rows(MEMORIES).among("answers_position", [v.record for v in versions]).all()
        following = _at(view, [stored.record for stored in run if not stored.by_user])
        for reply in marked + [reply for reply in following if reply.answers_position is None]:
            if position in _standing(versions, reply.position):
                found.append(reply.position)
    for turn in memories:
        if turn.role is None and not is_reply(turn):
            found += [reply.position for reply in takewhile(is_reply, _thread_after(view, turn))]
    return _at(view, found)


def later_replies(view: View, turns: Iterable[Record]) -> list[Memory]:
    """All replies after these turns in their conversations, which had them as history."""
    memories = _memories(view, turns)
    starts: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for position, event in _events(view, [turn.position for turn in memories if turn.role]):
        starts[event.conversation].append((event.place, position))
    found: list[int] = []
    for conversation, own in starts.items():
        places, positions = zip(*own, strict=True)
        first, earliest = min(places), min(positions)
        later = turns_in(view, conversation, first + 1)
        found += [turn.record for turn in later if not turn.by_user and turn.record > earliest]
    first_notes = {(note.thread, note.user_id): note for note in memories[::-1] if not note.role}
    for note in first_notes.values():
        found += [reply.position for reply in _thread_after(view, note) if is_reply(reply)]
    return _at(view, found)


def replies_that_saw(view: View, records: Iterable[Record]) -> list[Memory]:
    """The replies that have one of these records as evidence."""
    wanted: set[int] = set()
    earliest: dict[str | None, int] = {}
    for record in records:
        wanted.add(record.position)
        earliest[record.user_id] = min(record.position, earliest.get(record.user_id, view.position))
    if not wanted:
        return []
    across_users = view.rows(MEMORIES).through("evidence").where(saw_other_users=1)
    candidates = set(_positions(across_users.between("record", min(wanted), None)))
    for user_id, position in earliest.items():
        # Anyone's reply may have seen a record that has no user.
        own = view.rows(MEMORIES).through("evidence").where(saw_other_users=0, user_id=user_id)
        candidates.update(_positions(own.between("record", position, None)))
    events = _events(view, sorted(candidates))
    return _at(view, [at for at, event in events if not wanted.isdisjoint(unpack(event.evidence))])


def answered_by(view: View, reply: Memory) -> list[Memory]:
    """The turn that a reply answers, in all its parts. It is empty if that turn is erased."""
    if not is_reply(reply):
        return []
    if (event := event_of(view, reply)) is not None:
        return _at(view, _answered(view, reply.position, event))
    if reply.thread is None:
        return []
    rows = view.rows(MEMORIES).where(thread=reply.thread, user_id=reply.user_id)
    earlier = rows.between("record", None, reply.position).all(limit=_CHUNK_PLACES)
    return [turn for turn in earlier if turn.user_id == reply.user_id and not is_reply(turn)][:1]


def parts_of(view: View, turn: Memory) -> list[Memory]:
    """The memories that one long message became. For any other memory, itself."""
    if (event := event_of(view, turn)) is None:
        return [turn]
    versions = _at(view, [v.record for v in turns_in(view, event.conversation, event.place, 1)])
    return [part for part in versions if part.recorded_at == turn.recorded_at]


def is_reply(memory: Memory) -> bool:
    """A memory that was not added as a message has only its speaker to tell."""
    return (memory.role or memory.speaker) == "assistant"


def event_of(view: View, memory: Memory) -> TurnRecorded | None:
    """None for a memory that was not added as a message."""
    return dict(_events(view, [memory.position])).get(memory.position)


def _answered(view: View, position: int, reply: TurnRecorded) -> list[int]:
    if reply.answers_position is None:
        asked = _last_asked(view, reply.conversation, reply.place)
    else:
        named = dict(_events(view, [reply.answers_position])).get(reply.answers_position)
        asked = [] if named is None else turns_in(view, reply.conversation, named.place, 1)
    return _standing(asked, position)


def _standing(versions: Sequence[StoredTurn], position: int) -> list[int]:
    """The parts of the version of a turn that stood at a position."""
    before = [stored for stored in versions if stored.record < position]
    return [stored.record for stored in before if stored.digest == before[-1].digest]


def _last_asked(view: View, conversation: str, before: int) -> list[StoredTurn]:
    """A place of which nothing is known, as in a selective export, may have been the user's."""
    for place in reversed(range(before)):
        turns = turns_in(view, conversation, place, 1)
        if not turns or turns[-1].by_user:
            return turns
    return []


def _until_next_asked(view: View, conversation: str, place: int) -> Iterator[StoredTurn]:
    """The turn at a place, and the assistant's turns that follow it directly."""
    start = last = place
    while turns := turns_in(view, conversation, start, _CHUNK_PLACES):
        for stored in turns:
            if stored.place > last + 1 or (stored.by_user and stored.place > place):
                return
            last = stored.place
            yield stored
        start += _CHUNK_PLACES


def _thread_after(view: View, note: Memory) -> Iterator[Memory]:
    """The same user's later memories in a thread."""
    if note.thread is None:
        return
    after = note.position
    while True:
        rows = view.rows(MEMORIES).where(thread=note.thread, user_id=note.user_id)
        rows.between("record", after + 1, None)
        page = rows.values(_c.state, order_by=(_c.record,), limit=_CHUNK_PLACES)
        if not page:
            return
        for (state,) in page:
            later = MEMORIES.decode(state)
            after = later.position
            if later.user_id == note.user_id:
                yield later


def _events(view: View, positions: Sequence[int]) -> Iterator[tuple[int, TurnRecorded]]:
    for start in range(0, len(positions), _CHUNK_EVENTS):
        chunk = positions[start : start + _CHUNK_EVENTS]
        for entry in view.catalog.entries(log.at(view.connection, view.head.tenant_id, chunk)):
            if isinstance(entry.event, TurnRecorded):
                yield entry.position, entry.event


def _positions(rows: Rows[Memory]) -> list[int]:
    return [position for (position,) in rows.values(_c.record)]


def _memories(view: View, records: Iterable[Record]) -> list[Memory]:
    return _at(view, [record.position for record in records])


def _at(view: View, positions: Sequence[int]) -> list[Memory]:
    found = view.rows(MEMORIES).at(positions) if positions else []
    return sorted(found, key=lambda memory: memory.position)
