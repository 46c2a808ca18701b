"""A value with an end interrupts the one before it, whose remainder waits to hold again."""

from collections.abc import Sequence

from msgspec import Struct

from ledger.domain.core.likeness import likeness
from ledger.domain.core.validity import end_of, start_of
from ledger.wire.beliefs import Belief
from ledger.wire.time import Time


class Resumption(Struct, frozen=True):
    """A remainder that is to be asserted. Without a `belief`, it is that of the new one."""

    belief: Belief | None
    start: Time | None
    end: Time | None


class Sequel(Struct, frozen=True):
    """What a change does to the time after it: the remainders that it drops, and the new ones."""

    dropped: Sequence[Belief] = ()
    resumptions: Sequence[Resumption] = ()


def after_an_interruption(
    replaced: Sequence[Belief], waiting: Sequence[Belief], end: Time
) -> Sequel:
    """The lasting value holds again at `end`, however often that end is moved.

    waiting: the remainders that have yet to begin.
    """
    dropped = _in_the_way(replaced, waiting, end)
    lasting = [belief for belief in dropped or replaced if _is_lasting(belief)]
    if not lasting or end_of(lasting[-1].valid_to) <= end.micros:
        return Sequel(dropped)
    return Sequel(dropped, [Resumption(lasting[-1], end, lasting[-1].valid_to)])


def after_a_lasting_change(
    replaced: Sequence[Belief], waiting: Sequence[Belief], end: Time | None
) -> Sequel:
    """The new value is the one to hold again after an interruption that is still to come."""
    overlapped = [belief for belief in waiting if start_of(belief.valid_from) < end_of(end)]
    later = [belief for belief in _remainders_of(replaced, waiting) if belief not in overlapped]
    resumptions = [Resumption(None, belief.valid_from, belief.valid_to) for belief in later]
    return Sequel([*overlapped, *later], resumptions)


def after_an_end(ended: Sequence[Belief], waiting: Sequence[Belief], end: Time) -> Sequel:
    """What has ended does not hold again, and what it interrupted does so at once."""
    if own := _remainders_of(ended, waiting):
        return Sequel(own)
    if _in_the_way(ended, waiting, end):
        return after_an_interruption(ended, waiting, end)
    return Sequel()


def _in_the_way(replaced: Sequence[Belief], waiting: Sequence[Belief], end: Time) -> list[Belief]:
    ends = {belief.valid_to for belief in replaced}
    return [
        belief
        for belief in waiting
        if belief.valid_from in ends or start_of(belief.valid_from) < end.micros
    ]


def _remainders_of(beliefs: Sequence[Belief], waiting: Sequence[Belief]) -> list[Belief]:
    values = {likeness(belief.value) for belief in beliefs}
    return [belief for belief in waiting if likeness(belief.value) in values]


def _is_lasting(belief: Belief) -> bool:
    """One that came with an end of its own, as an appointment does, is not brought back."""
    return belief.valid_to is None or bool(belief.superseded_by or belief.restates)
