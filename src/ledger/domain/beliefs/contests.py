"""A belief is contested when a held conflict, or another owner's value, disagrees with it."""

from ledger.domain.beliefs.beliefs import is_tenant_knowledge, is_void
from ledger.domain.core.likeness import as_text, folded_text, likeness
from ledger.domain.core.scope import owner_of
from ledger.domain.core.validity import end_of, start_of
from ledger.wire.beliefs import Belief
from ledger.wire.common import Json
from ledger.wire.intake import IntakeItem
from ledger.wire.time import Time


def is_over(belief: Belief, now: Time) -> bool:
    return is_void(belief) or end_of(belief.valid_to) <= now.micros


def is_challenged_by(belief: Belief, item: IntakeItem) -> bool:
    """Whether the item is held and disagrees. A belief written after it has answered it."""
    if item.status != "conflict" or item.resolution is not None or item.position < belief.position:
        return False
    if item.belief_id != belief.id and not _is_for_the_slot_of(belief, item):
        return False
    if item.act == "forget":
        return False
    if item.act == "end":
        return item.belief_id == belief.id or _is_value_of(belief, item.value)
    if _is_value_of(belief, item.value):
        return False
    is_named = item.belief_id == belief.id or _is_value_of(belief, item.replaces)
    return is_named or belief.cardinality == "one"


def is_rivalled_by(belief: Belief, other: Belief, now: Time) -> bool:
    """Whether another owner has another value in its `one` slot, now or when it begins.

    Two users never contest each other, since each may mean someone else by `person:sam`.
    """
    moment = max(now.micros, start_of(belief.valid_from))
    return (
        owner_of(other) != owner_of(belief)
        and (
            other.user_id == belief.user_id
            or is_tenant_knowledge(other)
            or is_tenant_knowledge(belief)
        )
        and belief.cardinality == other.cardinality == "one"
        and (other.subject, other.project) == (belief.subject, belief.project)
        and folded_text(other.predicate) == folded_text(belief.predicate)
        and not is_void(other)
        and start_of(other.valid_from) <= moment < end_of(other.valid_to)
        and likeness(other.value) != likeness(belief.value)
    )


def _is_for_the_slot_of(belief: Belief, item: IntakeItem) -> bool:
    project = item.attributes.project if item.attributes else None
    place = (item.user_id, item.subject, project, folded_text(item.predicate))
    return place == (belief.user_id, belief.subject, belief.project, folded_text(belief.predicate))


def _is_value_of(belief: Belief, value: Json) -> bool:
    """A model that is shown 7 may name it as "7"."""
    if value is None:
        return False
    return likeness(value) == likeness(belief.value) or as_text(value) == as_text(belief.value)
