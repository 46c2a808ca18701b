"""Which turns of a request a conversation already has.

A conversation is a row of places, in the order in which its turns were stored. Regenerating and
editing leave turns in it that later requests do not have, so a request may step over places.

The rule is in docs/guides/conversations.md. Without ids or times, any resend could also be words
said again, so it is judged by its length and by how the thread was sent before. In doubt it is
stored: a doubled turn does less harm than a lost one.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from ledger.domain.conversations.conversations import Turn, without_id
from ledger.wire.memories import Memory
from ledger.wire.time import Time

_MARGIN_PLACES = 32
_OLDER_STARTS = 8
_STEPS_PER_TURN = 8
_TWO_EXCHANGES = 4


class StoredTurn(NamedTuple):
    """One memory of a turn. A split or edited turn has several, at one place."""

    place: int
    record: int
    digest: str
    key: str | None
    by_user: int
    resent: int
    replaces: int
    occurred_at: int | None


class Conversation(Protocol):
    """A conversation's stored turns. Erased ones are there too, if they left tombstones."""

    length: int

    def at(self, place: int) -> Sequence[StoredTurn]:
        """Oldest first."""

    def span(self, start: int, most: int) -> Sequence[StoredTurn]:
        """Those at so many places, in order."""

    def with_keys(self, keys: Collection[str]) -> Mapping[str, Sequence[StoredTurn]]:
        """Oldest first."""

    def next_place(self, digest: str, after: int) -> int | None: ...

    def last_places(self, digest: str, time: Time | None, before: int, most: int) -> list[int]:
        """Where this was last said, or with a time, where it was said at that time."""

    def memory(self, stored: StoredTurn) -> Memory | None:
        """None if it was erased."""

    def was_said_at(self, stored: StoredTurn, time: Time) -> bool | None:
        """None if its message gave no time, and it may have been said then."""


class ResendPlan(NamedTuple):
    """What to do with a request.

    turns: those to store, each with the earlier versions that it is an edit of.
    places: for each turn of the request, its place if the conversation has it already.
    resent: the request may come from a sender who resends, even if all of it is stored.
    """

    turns: list[tuple[Turn, Sequence[StoredTurn]]]
    places: list[int | None]
    resent: bool


def plan(
    turns: Sequence[Turn], conversation: Conversation, *, is_thread: bool, is_import: bool = False
) -> ResendPlan:
    """Outside a thread, each new chat starts with no repeat, however its sender sends.

    In an import, other text under a known id is the same turn, read differently. So it does not
    bring back a turn that was forgotten or erased.
    """
    if not turns or not conversation.length:
        return ResendPlan([(turn, ()) for turn in turns], [None] * len(turns), resent=True)
    request = _Request(turns, conversation)
    repeated = request.repeated_places()
    sends_only_new = is_thread and not request.follows_a_resend()
    resent = bool(repeated) or (request.asks_again() and not sends_only_new)
    result = ResendPlan([], [], resent)
    if sends_only_new and request.may_be_chance(repeated):
        repeated = []
    matched, since = set(repeated), min(repeated, default=0)
    follows_new_turn = False
    for index, turn in enumerate(turns):
        place = None
        versions = request.known.get(turn.key or "")
        if versions and is_import and request.is_forgotten(versions[-1]):
            place = versions[0].place
        elif versions and follows_new_turn and _is_other_text(turn, versions):
            # An edit stays in its place, so an id that has moved past a new turn is a placeholder.
            result.turns.append((without_id(turn), ()))
        elif versions:
            place = versions[0].place
            if _is_edit(turn, versions, conversation):
                result.turns.append((turn, versions))
        elif index < len(repeated):
            place = repeated[index]
        elif not request.was_forgotten(turn, since, matched):
            result.turns.append((turn, ()))
            follows_new_turn |= turn.key is None
        result.places.append(place)
    return result


def _is_one_exchange(turns: Sequence[Turn]) -> bool:
    """One side speaks, and the other may answer. A user may need two messages to do so."""
    changes = sum(turn.role != following.role for turn, following in pairwise(turns))
    return changes <= 1 and sum(turn.role == "user" for turn in turns) <= 2


def _is_other_text(turn: Turn, versions: Sequence[StoredTurn]) -> bool:
    return all(version.digest != turn.digest for version in versions)


def _is_edit(turn: Turn, versions: Sequence[StoredTurn], conversation: Conversation) -> bool:
    """A user may go back to a text that an edit replaced, but not to one that was forgotten."""
    same = [index for index, version in enumerate(versions) if version.digest == turn.digest]
    if not same:
        return True
    last, *later = versions[same[-1] :]
    return bool(later and later[0].replaces and conversation.memory(last))


class _Request:
    """A request beside the end of its conversation. No more is read than its size calls for."""

    def __init__(self, turns: Sequence[Turn], conversation: Conversation) -> None:
        self._turns = turns
        self._conversation = conversation
        self._last = conversation.length - 1
        self._horizon = max(0, conversation.length - len(turns) * 5 // 4 - _MARGIN_PLACES)
        self._recent: dict[str, list[StoredTurn]] = defaultdict(list)
        self._last_asked = self._last
        self._most_steps = _STEPS_PER_TURN * (len(turns) + _MARGIN_PLACES)
        self._steps = 0
        self.known = conversation.with_keys([turn.key for turn in turns if turn.key])
        for stored in conversation.span(self._horizon, conversation.length - self._horizon):
            self._recent[stored.digest].append(stored)
            if stored.by_user:
                self._last_asked = stored.place

    def repeated_places(self) -> list[int]:
        """The places of the stored turns that the request starts with."""
        overlap = self._overlap()
        repeat = self._longest_repeat()
        if len(repeat) <= len(overlap):
            return overlap
        beyond = list(zip(self._turns, repeat, strict=False))[len(overlap) :]
        if self._is_identified(beyond) or (not overlap and self._has_forgotten(beyond)):
            return repeat
        if repeat[-1] == self._last == self._last_asked and len(repeat) < len(self._turns):
            return repeat  # It answers the last question, and leaves out turns before that.
        if len(beyond) < 2 or _is_one_exchange(self._turns[len(overlap) :]):
            return overlap
        # Two turns recur by chance, so they count only where histories start and edits happen.
        is_likely = len(repeat) > 2 or repeat[0] == 0 or repeat[-1] >= self._last_asked - 1
        return repeat if is_likely else overlap

    def asks_again(self) -> bool:
        """It starts with the last question, as it does when only the answer is regenerated."""
        return self._has(self._turns[0], self._last_asked)

    def follows_a_resend(self) -> bool:
        last_two = range(max(self._last - 1, 0), self._last + 1)
        return any(stored.resent for place in last_two for stored in self._conversation.at(place))

    def may_be_chance(self, places: Sequence[int]) -> bool:
        """The repeat is short, is not the whole conversation, and has nothing else to show."""
        if not places or len(places) > min(_TWO_EXCHANGES, self._last):
            return False
        repeat = list(zip(self._turns, places, strict=False))
        return not (self._is_identified(repeat) or self._has_forgotten(repeat))

    def was_forgotten(self, turn: Turn, since: int, matched: Collection[int]) -> bool:
        """It repeats a forgotten turn that the request has not yet accounted for."""
        same = self._recent.get(turn.digest)
        if not same or turn.is_short:
            return False
        stored = same[-1]
        if stored.place < since or stored.place in matched or not self._is_same(turn, stored):
            return False
        return self.is_forgotten(stored) if matched else self._is_barred(turn, stored)

    def _overlap(self) -> list[int]:
        """The longest start of the request that ends the conversation, and that more follows."""
        self._steps = 0
        for count in range(min(len(self._turns) - 1, self._last + 1), 0, -1):
            if self._has(self._turns[count - 1], self._last) and (places := self._ending(count)):
                return places
        return []

    def _ending(self, count: int) -> list[int]:
        """The places of the first turns, if they end the conversation. Replies may lie between."""
        places: list[int] = []
        for place in range(self._last, self._horizon - 1, -1):
            self._steps += 1
            if self._steps > self._most_steps:
                break
            if self._has(self._turns[count - 1 - len(places)], place):
                places.append(place)
                if len(places) == count:
                    return places[::-1]
            elif any(self._is_standing_question(each) for each in self._conversation.at(place)):
                break
        return []

    def _longest_repeat(self) -> list[int]:
        """Of repeats that are as long, the latest."""
        self._steps = 0
        best: list[int] = []
        for start in self._starts():
            if self._steps < self._most_steps and self._conversation.length - start >= len(best):
                best = max(best, self._follow(start), key=lambda places: (len(places), places))
        return best

    def _starts(self) -> list[int]:
        """Where the request may start. The likeliest come first, since steps may run out."""
        first = self._turns[0]
        if versions := self.known.get(first.key or ""):
            return [versions[0].place]
        places = {stored.place for stored in self._recent.get(first.digest, ())}
        if self._horizon:
            for time in {None, first.message.occurred_at}:
                older = self._conversation.last_places(
                    first.digest, time, self._horizon, _OLDER_STARTS
                )
                places.update(older)
        expected = self._last + 1 - len(self._turns)
        later = sorted(places - {0}, key=lambda place: (abs(place - expected), place))
        return [0, *later] if places or len(self._turns) > 2 else []

    def _follow(self, start: int) -> list[int]:
        """A step that may be chance counts only if a sure one comes after it."""
        places: list[int] = []
        matched: set[int] = set()
        place, sure = start - 1, 0
        for turn in self._turns:
            self._steps += 1
            is_sure = True
            if versions := self.known.get(turn.key or ""):
                place = versions[0].place
            elif self._has(turn, place + 1):
                place += 1
            elif places and (later := self._later(turn, place)) is not None:
                place, is_sure = later, not turn.is_short or later >= self._last_asked
            elif place < self._last and not self._conversation.at(place + 1):
                place, is_sure = place + 1, False  # Erased in the ledger that this log came from.
            elif not places or not self.was_forgotten(turn, start, matched):
                break
            places.append(place)
            matched.add(place)
            if is_sure:
                sure = len(places)
        return places[:sure]

    def _later(self, turn: Turn, place: int) -> int | None:
        if place < self._horizon - 1:
            later = self._conversation.next_place(turn.digest, place)
        else:
            same = self._recent.get(turn.digest, ())
            index = bisect_right(same, place, key=lambda stored: stored.place)
            later = same[index].place if index < len(same) else None
        return later if later is not None and self._has(turn, later) else None

    def _is_identified(self, repeat: Sequence[tuple[Turn, int]]) -> bool:
        """By an id, or by a time that the next turn does not share, as it may share a date."""
        following = repeat[-1][1] + 1
        for turn, place in repeat:
            if turn.key in self.known:
                return True
            time = turn.message.occurred_at
            if time and self._is_dated(place, time) and not self._is_dated(following, time):
                return True
        return False

    def _has_forgotten(self, repeat: Sequence[tuple[Turn, int]]) -> bool:
        """Erasing one "yes" must not silence every later one."""
        if len(repeat) == 1:
            [(turn, place)] = repeat
            if turn.is_short and place < self._last_asked:
                return False
            return any(self._is_barred(turn, stored) for stored in self._conversation.at(place))
        return any(
            self._is_same(turn, stored) and self.is_forgotten(stored)
            for turn, place in repeat
            for stored in self._conversation.at(place)
        )

    def _is_barred(self, turn: Turn, stored: StoredTurn) -> bool:
        """Erased words stay out even with no other sign of a resend, unless marked as new."""
        if turn.key or turn.digest != stored.digest or self._conversation.memory(stored):
            return False
        time = turn.message.occurred_at
        return time is None or bool(self._conversation.was_said_at(stored, time))

    def _has(self, turn: Turn, place: int) -> bool:
        return any(self._is_same(turn, stored) for stored in self._conversation.at(place))

    def _is_same(self, turn: Turn, stored: StoredTurn) -> bool:
        """Two ids, or two times, name two turns, whatever their text."""
        if turn.key and stored.key:
            return turn.key == stored.key
        if turn.digest != stored.digest:
            return False
        time = turn.message.occurred_at
        return time is None or self._conversation.was_said_at(stored, time) is not False

    def _is_dated(self, place: int, time: Time) -> bool:
        conversation = self._conversation
        return any(conversation.was_said_at(stored, time) for stored in conversation.at(place))

    def is_forgotten(self, stored: StoredTurn) -> bool:
        memory = self._conversation.memory(stored)
        return memory is None or memory.status == "retracted"

    def _is_standing_question(self, stored: StoredTurn) -> bool:
        if not stored.by_user:
            return False
        memory = self._conversation.memory(stored)
        return memory is None or not memory.abandoned
