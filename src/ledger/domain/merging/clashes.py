"""What becomes of a merged fact that meets one that was here. The one that was here stands."""

from collections.abc import Sequence
from typing import NamedTuple

from ledger.domain.beliefs.belief_events import (
    BeliefAmended,
    BeliefCorrected,
    BeliefEnded,
    BeliefRetracted,
    BeliefSuperseded,
)
from ledger.domain.beliefs.beliefs import is_void
from ledger.domain.beliefs.contests import is_over
from ledger.domain.beliefs.relationships import RelationshipEnded, RelationshipRetracted
from ledger.domain.core.events import Event
from ledger.domain.core.likeness import likeness
from ledger.domain.core.scope import DEFAULT_AGENT, Owner, owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.domain.ids import Mint
from ledger.domain.intake.intake_events import IntakeDecided
from ledger.wire.beliefs import Belief
from ledger.wire.intake import HeldAttributes
from ledger.wire.relationships import Relationship
from ledger.wire.time import Time

_CLASHED = "the ledger that it was merged into had another value"
_COPIED = "the ledger that it was merged into had it already"


class Settlement(NamedTuple):
    """`copy` was here with the same value. `conflict` asks a person which value holds."""

    ending: Event
    copy: Belief | None = None
    conflict: IntakeDecided | None = None


def settle(merged: Belief, others: Sequence[Belief], now: Time, mint: Mint) -> Settlement | None:
    """`others` have its user, subject and predicate, and are not from its log."""
    met = [] if is_void(merged) else [other for other in others if _meet(merged, other)]
    met.sort(key=lambda other: start_of(other.valid_from))
    rivals = [other for other in met if _compete(merged, other)]
    for other in rivals[:1] or met:
        if is_alike(merged, other) and end_of(other.valid_to) >= end_of(merged.valid_to):
            return Settlement(_giving_way(merged, other), copy=other)
    if not rivals:
        return None
    ending: Event = BeliefRetracted(id=merged.id, owner=owner_of(merged), reason=_CLASHED)
    if start := _later_start(merged, rivals[0]):
        ending = BeliefEnded(id=merged.id, owner=owner_of(merged), valid_to=start)
    latest = rivals[-1]
    if is_over(merged, now) or (is_alike(merged, latest) and not is_over(latest, now)):
        return Settlement(ending)
    return Settlement(ending, conflict=_conflict(merged, latest, mint(after=1)))


def fold(merged: Relationship, equals: Sequence[Relationship]) -> Event | None:
    """A relationship gives way to an equal one from when that begins, if it lasts as long."""
    owner = owner_of(merged)
    for other in sorted(equals, key=lambda other: start_of(other.valid_from)):
        start, lasts = other.valid_from, end_of(other.valid_to) >= end_of(merged.valid_to)
        if other.status == "active" and lasts and start_of(start) < end_of(merged.valid_to):
            if start is not None and start_of(start) > start_of(merged.valid_from):
                return RelationshipEnded(id=merged.id, owner=owner, valid_to=start, reason=_COPIED)
            return RelationshipRetracted(id=merged.id, owner=owner, reason=_COPIED)
    return None


def hand_over(merged: Belief, copy: Belief) -> list[Event]:
    """The copy takes on its sources, or they would count as outdated. A doubt does not pass on."""
    sources = tuple(dict.fromkeys([*copy.derived_from, *merged.derived_from]))
    if merged.doubted or copy.id in sources or sources == copy.derived_from:
        return []
    return [BeliefAmended(id=copy.id, owner=owner_of(copy), derived_from=sources)]


def is_alike(merged: Belief, other: Belief) -> bool:
    return other.project == merged.project and likeness(other.value) == likeness(merged.value)


def _meet(merged: Belief, other: Belief) -> bool:
    """Whether they are in one slot at one time. A knowledge object's key has no agent."""
    start = max(start_of(merged.valid_from), start_of(other.valid_from))
    return (
        not is_void(other)
        and other.project == merged.project
        and (other.agent_id == merged.agent_id or _are_objects(merged, other))
        and start < min(end_of(merged.valid_to), end_of(other.valid_to))
    )


def _compete(merged: Belief, other: Belief) -> bool:
    return "one" in (merged.cardinality, other.cardinality) or _are_objects(merged, other)


def _are_objects(merged: Belief, other: Belief) -> bool:
    return merged.knowledge is not None and other.knowledge is not None


def _later_start(merged: Belief, other: Belief) -> Time | None:
    return other.valid_from if start_of(other.valid_from) > start_of(merged.valid_from) else None


def _giving_way(merged: Belief, copy: Belief) -> Event:
    owner = owner_of(merged)
    if start := _later_start(merged, copy):
        return BeliefSuperseded(id=merged.id, owner=owner, superseded_by=copy.id, valid_to=start)
    return BeliefCorrected(id=merged.id, owner=owner, superseded_by=copy.id)


def _conflict(merged: Belief, rival: Belief, item_id: str) -> IntakeDecided:
    origin = merged.written_by.merged_from
    assert origin is not None
    return IntakeDecided(
        id=item_id,
        owner=Owner(merged.user_id, merged.agent_id or DEFAULT_AGENT),
        correlation_id="merge",
        subject=merged.subject,
        predicate=merged.predicate,
        value=merged.value,
        confidence=merged.confidence,
        status="conflict",
        reason="contradicts",
        detail=f"merged from {origin.log}",
        belief_id=rival.id,
        existing_value=rival.value,
        derived_from=merged.derived_from,
        attributes=HeldAttributes(
            shared=merged.agent_id is None,
            valid_to=merged.valid_to,
            source=merged.source,
            project=merged.project,
            visibility=merged.visibility,
        ),
    )
