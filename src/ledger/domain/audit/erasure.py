"""The event that accounts for missing bodies."""

from collections.abc import Iterable, Set

from ledger.domain.core.events import Event
from ledger.wire.erasure import NewErasure
from ledger.wire.errors import ValidationError

_PERSON_PREFIX = "person:"
_OWNERS_NAMED = 10


class LogErased(Event, kw_only=True):
    """The event that records an erasure.

    It names positions, as ranges with both ends, and never a person.
    """

    TYPE = "log.erased"
    STARTS_RECORD = True

    positions: list[tuple[int, int]]
    reference: str | None = None


def require_one_selector(command: NewErasure) -> None:
    if command.thread is not None and command.user_id is None:
        raise ValidationError("needs the `user_id` whose conversation it is", field="thread")
    if command.thread is not None and command.subject is not None:
        raise ValidationError("cannot be given with a `subject`", field="thread")
    has_name = command.user_id is not None or command.subject is not None
    if has_name == (command.id is not None):
        raise ValidationError("give a `user_id`, a `subject` or both, or else an `id`")


def names_a_person(subject: str) -> bool:
    """Such a subject is made from a name, so two users may mean different people by it."""
    return subject.startswith(_PERSON_PREFIX)


def require_one_owner(owners: Set[str | None], *, had_another: bool) -> None:
    """Refuse to erase a person for every user, where that could take somebody's namesake.

    had_another: one user's person of this name has been erased, so this may be a repeat.
    """
    users = sorted(filter(None, owners))
    if len(users) + had_another > 1:
        named = ", ".join(users[:_OWNERS_NAMED]) + (", …" if users[_OWNERS_NAMED:] else "")
        raise ValidationError(
            "several users have known a person of this name, who may be different people. "
            f"Give the `user_id` whose person it is: {named}",
            field="subject",
        )


def ranges_of(positions: Iterable[int]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for position in sorted(positions):
        if ranges and ranges[-1][1] == position - 1:
            ranges[-1] = (ranges[-1][0], position)
        else:
            ranges.append((position, position))
    return ranges
