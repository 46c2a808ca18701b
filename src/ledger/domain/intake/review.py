"""What a person may do to a record or a conflict, and what they must be shown first."""

from typing import Literal

from ledger.domain.beliefs.beliefs import is_void
from ledger.domain.core.likeness import likeness
from ledger.domain.core.scope import Scope, may_act_as
from ledger.domain.intake.proposal_effects import JUST_AFTER_MICROS
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.intake import IntakeAction, IntakeItem
from ledger.wire.keys import Role
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship
from ledger.wire.time import Time

Remedy = Literal["correct", "replace", "retract", "forget", "pin", "unpin"]

_FIRST_DAY = Time.of("0001-01-01")


def remedies_for(record: Record, role: Role, scope: Scope) -> list[Remedy]:
    if not may_act_as(role, "writer") or not scope.sees(record):
        return []
    if isinstance(record, Memory):
        return [] if record.status == "retracted" else ["retract", "forget"]
    if isinstance(record, Relationship) and record.status == "active":
        if record.valid_to is not None:
            return ["correct", "retract", "forget"]
        return ["correct", "replace", "retract", "forget"]
    if not isinstance(record, Belief) or is_void(record):
        return []
    if record.status == "superseded":
        return ["correct", "retract", "forget"]
    return ["correct", "replace", "retract", "forget", "unpin" if record.pinned else "pin"]


def overrulings_for(item: IntakeItem, against: Belief | None) -> list[IntakeAction]:
    """The answers worth offering beside `keep`. A proposal has an act of its own to accept."""
    if item.resolution is not None or (item.act == "forget" and against is None):
        return []
    if item.extractor is None and _can_correct(item, against):
        return ["replace", "correct"]
    return ["replace"]


def _can_correct(item: IntakeItem, against: Belief | None) -> bool:
    """It takes a belief that may have been wrong, or a candidate's own retracted value."""
    if against is None:
        return False
    if against.status == "retracted":
        return True
    return not (against.corrected or likeness(item.value) == likeness(against.value))


def loses_its_start(item: IntakeItem, result: Belief | None) -> bool:
    """Whether it gives a start, and the belief that results from it begins on a later day."""
    start = item.attributes.valid_from if item.attributes else None
    if not isinstance(start, Time) or result is None or item.act == "end":
        return False
    return result.valid_from is not None and result.valid_from.date() > start.date()


def times_at_stake(item: IntakeItem, against: Belief | None) -> list[Time]:
    """Apart from now, those at which an answer may displace what holds."""
    start, times = item.attributes.valid_from if item.attributes else None, []
    if item.said_at is not None:
        said = Time.from_micros(item.said_at.micros + JUST_AFTER_MICROS)
        times.append(max(said, start or said))
    elif start is None or isinstance(start, Time):
        times.append(start or _FIRST_DAY)
    if against is not None and against.status == "retracted":
        times.append(against.valid_from or _FIRST_DAY)
    return times
