"""The event that accounts for missing bodies."""

from collections.abc import Iterable

from ledger.domain.core.events import Event
from ledger.wire.erasure import NewErasure
from ledger.wire.errors import ValidationError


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
    selectors = [one for one in (command.user_id, command.subject, command.id) if one is not None]
    if len(selectors) != 1:
        raise ValidationError("give exactly one of `user_id`, `subject` and `id`")


def ranges_of(positions: Iterable[int]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for position in sorted(positions):
        if ranges and ranges[-1][1] == position - 1:
            ranges[-1] = (ranges[-1][0], position)
        else:
            ranges.append((position, position))
    return ranges
