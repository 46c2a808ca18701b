"""The rules of forgetting: who may ask, which beliefs are one fact, and what stays."""

from collections import defaultdict
from collections.abc import Container, Sequence

from ledger.domain.beliefs.belief_events import BeliefAmended, BeliefRetracted
from ledger.domain.beliefs.beliefs import is_protected, is_void
from ledger.domain.beliefs.contests import is_over
from ledger.domain.beliefs.relationships import RelationshipRetracted
from ledger.domain.core.events import Event
from ledger.domain.core.likeness import folded_text, likeness
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.domain.intake.intake_events import IntakeResolved
from ledger.domain.memories.memories import is_tenant_knowledge
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.errors import ForbiddenError
from ledger.wire.intake import IntakeItem
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship
from ledger.wire.time import Time


def needs_a_person(record: Record) -> bool:
    """Whether a model may not remove it."""
    if isinstance(record, Belief):
        return is_protected(record)
    return isinstance(record, Memory) and record.pinned


def require_model_may_forget(record: Record) -> None:
    """What has no user is everyone's, so one user's model does not remove that either."""
    if needs_a_person(record) or record.user_id is None:
        raise ForbiddenError(f"only a person can remove {record.id}")


def is_held(item: IntakeItem) -> bool:
    return item.status == "conflict" and item.resolution is None


def is_standing(record: Record) -> bool:
    """Whether forgetting it would change it."""
    if isinstance(record, IntakeItem):
        return is_held(record)
    return getattr(record, "status", None) != "retracted"


def goes_with(fact: Belief, source: Memory) -> bool:
    """Forgetting a user's fact takes no other user's words, nor a text that everyone reads."""
    if fact.user_id is None:
        return True
    return source.user_id in (None, fact.user_id) and not is_tenant_knowledge(source)


def versions(fact: Belief, relatives: Sequence[Belief], now: Time) -> list[Belief]:
    """A fact, its user's copies of it, and the values that those replaced. Later values stay.

    So does an earlier value that still holds, or holds again. `relatives` have the same subject.
    """
    slot = (fact.user_id, folded_text(fact.predicate))
    alike = {b.id: b for b in relatives if (b.user_id, folded_text(b.predicate)) == slot}
    found = {fact.id: fact} | {b.id: b for b in alike.values() if _is_copy(b, fact)}
    holding = {
        (belief.project, likeness(belief.value))
        for belief in alike.values()
        if belief.id not in found and not is_over(belief, now)
    }
    replaced_by: dict[str | None, list[str]] = defaultdict(list)
    for belief in alike.values():
        replaced_by[belief.superseded_by].append(belief.id)
    frontier = list(found.values())
    while frontier:
        later = frontier.pop()
        for name in (later.supersedes, later.restates, *replaced_by[later.id]):
            earlier = alike.get(name or "")
            if earlier is None or earlier.id in found:
                continue
            if (earlier.project, likeness(earlier.value)) not in holding:
                found[earlier.id] = earlier
                frontier.append(earlier)
    return list(found.values())


def loosen(fact: Belief, gone: Container[str]) -> list[Event]:
    """A fact that stays stops resting on the turns that go, so their going casts no doubt on it.

    Where it is doubted already, that doubt must last.
    """
    sources = tuple(source for source in fact.derived_from if source not in gone)
    if fact.doubted or sources == fact.derived_from:
        return []
    return [BeliefAmended(id=fact.id, owner=owner_of(fact), derived_from=sources)]


def retract(record: Record, reason: str | None, *, forgotten: bool) -> list[Event]:
    """A held proposal is turned down, which keeps what is believed."""
    owner = owner_of(record)
    if not is_standing(record):
        return []
    if isinstance(record, Belief):
        return [BeliefRetracted(id=record.id, owner=owner, reason=reason, forgotten=forgotten)]
    if isinstance(record, Relationship):
        return [
            RelationshipRetracted(id=record.id, owner=owner, reason=reason, forgotten=forgotten)
        ]
    assert isinstance(record, IntakeItem)
    return [IntakeResolved(id=record.id, owner=owner, action="keep", reason=reason)]


def _is_copy(other: Belief, fact: Belief) -> bool:
    start = max(start_of(other.valid_from), start_of(fact.valid_from))
    return (
        not (is_void(other) or is_void(fact))
        and other.project == fact.project
        and likeness(other.value) == likeness(fact.value)
        and start < min(end_of(other.valid_to), end_of(fact.valid_to))
    )
