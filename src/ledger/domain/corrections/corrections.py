"""The rules of a person's correction of a fact, a memory or a relationship."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import (
    BeliefAmended,
    BeliefAsserted,
    BeliefCorrected,
    BeliefEnded,
    BeliefRetracted,
    BeliefSuperseded,
)
from ledger.domain.beliefs.beliefs import is_tenant_knowledge, is_void
from ledger.domain.beliefs.contests import is_challenged_by, is_over
from ledger.domain.core.events import Event
from ledger.domain.core.likeness import folded_text, likeness
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.domain.core.values import same
from ledger.domain.intake.quotes import Words
from ledger.wire.beliefs import Belief, Supersession
from ledger.wire.corrections import NewCorrection
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.intake import IntakeAction, IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.relationships import NewRelationship, Relationship
from ledger.wire.time import Time


def supersession_of(command: NewCorrection, belief: Belief, now: Time) -> Supersession:
    valid_from = command.valid_from
    if command.changed and belief.status == "active":
        valid_from = time_of_change(command, belief, now)
        if valid_from.micros >= end_of(belief.valid_to):
            raise ValidationError("must be before the old value ended", field="valid_from")
    return Supersession(
        value=command.value,
        confidence=belief.confidence,
        correction=not command.changed,
        valid_from=valid_from or UNSET,
        reason=command.reason,
    )


def time_of_change(command: NewCorrection, old: Belief | Relationship, now: Time) -> Time:
    """What has changed was true for some time, so the change comes after its start."""
    time = _time_meant(command, old, now)
    if old.valid_from is not None and time <= old.valid_from:
        raise ValidationError(
            f"must be after the old value began, on {old.valid_from:%Y-%m-%d at %H:%M} UTC; "
            "if that value was never true, correct it instead",
            field="valid_from",
        )
    return time


def _time_meant(command: NewCorrection, old: Belief | Relationship, now: Time) -> Time:
    """Today's date means now, if the old value also began today."""
    given = command.valid_from
    if given is None:
        return now
    is_today = given.is_date and given.date() == now.date()
    if is_today and given.micros <= start_of(old.valid_from):
        return now
    # As an end, a date alone would include the day on which the new value begins.
    return Time.from_micros(given.micros)


def changes_nothing(command: NewCorrection, belief: Belief, now: Time) -> bool:
    """Whether it gives the value that the belief has, for the time that it has it."""
    is_for_another_time = command.valid_from or (command.changed and is_over(belief, now))
    return same(command.value, belief.value) and not is_for_another_time


def confirm(belief: Belief, reason: str | None) -> list[Event]:
    """A correction to the value that it has already makes it the person's own word."""
    if is_void(belief):
        raise ConflictError(f"{belief.id} is {belief.status}")
    if belief.source == "human":
        return []
    return [BeliefAmended(id=belief.id, owner=owner_of(belief), source="human", reason=reason)]


def by_a_person(
    old: Belief, succession: Sequence[Event], relatives: Sequence[Belief], now: Time
) -> tuple[str, list[Event]]:
    """Make a supersession a person's, so that no model replaces the new value unasked.

    Where the new value holds already, that belief is the successor. Gives the successor's id.
    """
    ended, new, *explained = succession
    assert isinstance(ended, BeliefCorrected | BeliefSuperseded) and isinstance(new, BeliefAsserted)
    for holder in relatives:
        if holder.id != old.id and _makes_needless(holder, old, new, now):
            events = [replace(ended, superseded_by=holder.id), *confirm(holder, None)]
            events += [replace(event, id=holder.id, owner=owner_of(holder)) for event in explained]
            if old.pinned and not holder.pinned:
                events.append(BeliefAmended(id=holder.id, owner=owner_of(holder), pinned=True))
            return holder.id, events
    return new.id, [ended, replace(new, source="human"), *explained]


def answer_to(item: IntakeItem, old: Belief, new: Belief, changed: bool) -> IntakeAction | None:
    """How a correction settles a held conflict, if it does. `old` is as it was before."""
    project = item.attributes.project if item.attributes else None
    place = (item.user_id, item.subject, project, folded_text(item.predicate))
    if place != (old.user_id, old.subject, old.project, folded_text(old.predicate)):
        return None
    if item.act != "end" and likeness(item.value) == likeness(new.value):
        return "replace" if changed else "correct"
    return "keep" if is_challenged_by(old, item) else None


def still_standing(
    old: Belief, new: Belief, relatives: Sequence[Belief], now: Time
) -> list[Belief]:
    """Other owners' copies of the old value, and in a `one` slot any value but the new.

    Another user's belief is no copy, since each user may mean someone else by `person:sam`.
    """
    return [
        other
        for other in relatives
        if owner_of(other) != owner_of(old) and _is_in_place_of(other, old)
        if other.user_id == old.user_id or is_tenant_knowledge(other) or is_tenant_knowledge(old)
        if not is_over(other, now) and likeness(other.value) != likeness(new.value)
        if old.cardinality == "one" or likeness(other.value) == likeness(old.value)
    ]


def text_of(command: NewCorrection, old: Memory | Relationship) -> str:
    """The new text of a memory, or the new end of a relationship."""
    if old.status != "active":
        raise ConflictError(f"{old.id} is {old.status}")
    if not isinstance(command.value, str):
        raise ValidationError("must be text, for a memory or a relationship", field="value")
    if not command.value.strip():
        raise ValidationError("must not be blank", field="value")
    return command.value


def follow_text(
    fact: Belief, old: Memory, new: Memory, command: NewCorrection, now: Time
) -> list[Event]:
    """What a memory's correction does to a fact that is derived from it.

    If the new text states the value, the fact rests on that. If only the old one did, and the
    fact has no other source, it was wrong or has ended. Any other fact is left, and so doubted.
    """
    owner = owner_of(fact)
    if is_void(fact) or old.id not in fact.derived_from:
        return []
    if Words(new.content).support(fact.value):
        sources = tuple(new.id if source == old.id else source for source in fact.derived_from)
        return [BeliefAmended(id=fact.id, owner=owner, derived_from=sources)]
    if fact.derived_from != (old.id,) or not Words(old.content).support(fact.value):
        return []
    if not command.changed:
        return [BeliefRetracted(id=fact.id, owner=owner, reason=command.reason)]
    end = _time_meant(command, fact, now)
    if start_of(fact.valid_from) < end.micros < end_of(fact.valid_to):
        return [BeliefEnded(id=fact.id, owner=owner, valid_to=end)]
    return []


def relationship_for(command: NewCorrection, old: Relationship, now: Time) -> NewRelationship:
    """The one that takes its place. If the old one was wrong, that is for all of its time."""
    to_subject = text_of(command, old)
    if command.changed and end_of(old.valid_to) <= (command.valid_from or now).micros:
        raise ConflictError(f"{old.id} has ended already")
    if to_subject == old.to_subject:
        raise ValidationError("is what the relationship ends at already", field="value")
    start = time_of_change(command, old, now) if command.changed else command.valid_from
    return NewRelationship(
        from_subject=old.from_subject,
        to_subject=to_subject,
        relationship_type=old.relationship_type,
        inverse_type=old.inverse_type,
        confidence=old.confidence,
        valid_from=start or old.valid_from,
        valid_to=None if command.changed else old.valid_to,
    )


def holder_of(
    new: NewRelationship, old: Relationship, same_ends: Sequence[Relationship], now: Time
) -> Relationship | None:
    """One that holds already, and says what the new one would."""
    for edge in same_ends:
        if (
            (edge.status, edge.relationship_type) == ("active", new.relationship_type)
            and _serves(edge, old)
            and start_of(edge.valid_from) <= now.micros
            and start_of(edge.valid_from) < end_of(new.valid_to) <= end_of(edge.valid_to)
        ):
            return edge
    return None


def _makes_needless(holder: Belief, old: Belief, new: BeliefAsserted, now: Time) -> bool:
    """In a `one` slot a successor is always made: a shared value may not be what its agent sees."""
    return (
        not is_void(holder)
        and old.cardinality == "many"
        and _serves(holder, old)
        and _is_in_place_of(holder, old)
        and likeness(holder.value) == likeness(new.value)
        and start_of(holder.valid_from) <= max(now.micros, start_of(new.valid_from))
        and start_of(holder.valid_from) < end_of(new.valid_to) <= end_of(holder.valid_to)
    )


def _serves(other: Belief | Relationship, old: Belief | Relationship) -> bool:
    """Whether all who saw the old one see the other."""
    return other.user_id == old.user_id and other.agent_id in (None, old.agent_id)


def _is_in_place_of(other: Belief, old: Belief) -> bool:
    same_place = (other.subject, other.project) == (old.subject, old.project)
    return same_place and folded_text(other.predicate) == folded_text(old.predicate)
