"""The rules of belief: assert, reinforce, supersede, correct, retract and amend."""

from collections.abc import Callable, Sequence

from msgspec import UNSET, Struct
from msgspec.structs import replace

from ledger.domain.beliefs.belief_events import (
    BeliefAmended,
    BeliefAsserted,
    BeliefCorrected,
    BeliefReinforced,
    BeliefRetracted,
    BeliefSuperseded,
)
from ledger.domain.core.confidence import score_of
from ledger.domain.core.events import Event
from ledger.domain.core.likeness import as_text, folded_text
from ledger.domain.core.scope import Owner, owner_of
from ledger.domain.core.validity import (
    end_before,
    end_meant,
    end_of,
    is_on_last_day,
    require_interval,
    start_of,
)
from ledger.domain.core.values import same
from ledger.domain.ids import Mint
from ledger.wire.beliefs import (
    Amendment,
    Assertion,
    Belief,
    Cardinality,
    Retraction,
    Supersession,
)
from ledger.wire.common import Json
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.time import Time


class Slot(Struct, frozen=True, gc=False):
    """Beliefs in one slot compete, if the predicate has one value."""

    owner: Owner
    project: str | None
    subject: str
    predicate: str


class Claim(Struct, frozen=True):
    """An assertion with its owner, start, end and cardinality settled.

    `ends_by_date`: its end was given as a date alone.
    """

    assertion: Assertion
    slot: Slot
    valid_from: Time | None
    cardinality: Cardinality
    ends_by_date: bool = False

    def end_before(self, following: Belief | None) -> Time | None:
        """Its end, where `following` is the next value of its `one` slot."""
        next_start = following.valid_from if following else None
        return end_before(self.assertion.valid_to, self.ends_by_date, next_start)


Ceiling = Callable[[Sequence[str]], float]
"""Gives the confidence of the weakest of these sources."""


def slot_of(belief: Belief) -> Slot:
    return Slot(owner_of(belief), belief.project, belief.subject, belief.predicate)


def in_any_spelling(slot: Slot) -> Slot:
    """Equal for slots that differ only in their predicate's case or white space.

    Beliefs that were written before their predicate had one value may be spelt in any way.
    """
    return Slot(slot.owner, slot.project, slot.subject, folded_text(slot.predicate))


def is_void(belief: Belief) -> bool:
    """Whether it holds at no time at all."""
    return belief.corrected or belief.status == "retracted"


def is_protected(belief: Belief) -> bool:
    """No model replaces or removes what is pinned, or from a person."""
    return belief.pinned or belief.source == "human"


def is_tenant_knowledge(belief: Belief) -> bool:
    return belief.user_id is None and belief.visibility == "public"


def hands_over(belief: Belief, start: Time | None) -> bool:
    """Whether `start` is on the last of its days, which it leaves to the next value."""
    return is_on_last_day(start, belief.valid_to) and not is_on_last_day(
        belief.valid_from, belief.valid_to
    )


def remainder_in_the_way(claim: Claim, standing: Sequence[Belief]) -> Belief | None:
    """A remainder that was to follow a belief whose last day the claim starts on.

    The claim is that belief's next value, so it takes the remainder's place.
    """
    if claim.cardinality != "one":
        return None
    ends = [
        belief.valid_to
        for belief in standing
        if hands_over(belief, claim.valid_from) and not same(belief.value, claim.assertion.value)
    ]
    for belief in standing:
        reaches = end_of(claim.assertion.valid_to) > start_of(belief.valid_from)
        if belief.restates and belief.valid_from in ends and reaches:
            return belief
    return None


def assert_belief(
    claim: Claim, standing: Sequence[Belief], ceiling: Ceiling, mint: Mint
) -> tuple[str, list[Event]]:
    """Decide a claim against the beliefs that stand in its slot. Gives the resulting id."""
    assertion = claim.assertion
    _require_value(assertion.value)
    require_interval(claim.valid_from, assertion.valid_to)
    if not standing:
        new = _asserted(claim, assertion.valid_to, ceiling, mint())
        return new.id, [new]

    start, exclusive = start_of(claim.valid_from), claim.cardinality == "one"
    remainder = remainder_in_the_way(claim, standing)
    others = [belief for belief in standing if belief is not remainder]
    following = _first_after(start, others) if exclusive else None
    valid_to = claim.end_before(following)
    holding = [b for b in standing if start_of(b.valid_from) <= start < end_of(b.valid_to)]

    for belief in holding:
        is_repeat = belief.predicate == assertion.predicate and same(belief.value, assertion.value)
        if is_repeat and end_of(belief.valid_to) >= end_of(valid_to):
            return belief.id, [_reinforced(belief, assertion, ceiling)]
    if following and end_of(valid_to) > start_of(following.valid_from):
        raise ConflictError(f"overlaps the later belief {following.id}", field="valid_to")

    replaced = holding if exclusive else []
    if remainder:
        replaced = [remainder, *replaced]
    new = _asserted(claim, valid_to, ceiling, mint(after=len(replaced)))
    new.supersedes = replaced[-1].id if replaced else None
    events: list[Event] = [*(_ended(belief, new) for belief in replaced), new]
    # Only an end that the caller gave interrupts a belief; one taken from a later belief does not.
    for belief in replaced if assertion.valid_to else ():
        if end_of(belief.valid_to) > end_of(valid_to):
            events.append(restated(belief, mint(after=len(events)), valid_to, belief.valid_to))
    return new.id, events


def supersede(
    command: Supersession, belief: Belief, rivals: Sequence[Belief], now: Time, mint: Mint
) -> tuple[str, list[Event]]:
    """Replace a belief by a successor that keeps its attributes, and if it corrects, its end.

    `rivals` stand in its `one` slot, and include the first to start at or after its end.
    """
    _require_value(command.value)
    if belief.status == "retracted":
        raise ConflictError(f"{belief.id} is retracted")
    if belief.status == "superseded" and (belief.corrected or not command.correction):
        raise ConflictError(f"{belief.id} is already superseded by {belief.superseded_by}")
    valid_from = command.valid_from
    if valid_from is UNSET:
        valid_from = belief.valid_from if command.correction else now
    if start_of(valid_from) < start_of(belief.valid_from):
        raise ValidationError(f"is before the start of {belief.id}", field="valid_from")
    if start_of(valid_from) >= end_of(belief.valid_to):
        raise ValidationError(f"is not before the end of {belief.id}", field="valid_from")
    valid_to = _end_of_successor(command, belief, valid_from, rivals)
    new = replace(
        restated(belief, mint(after=1), valid_from, valid_to),
        metadata=belief.metadata if command.metadata is None else command.metadata,
        value=command.value,
        confidence=score_of(command.confidence),
        derived_from=(),
        supersedes=belief.id,
        restates=None,
        extractor=None,
        proposal_id=None,
        said_at=None,
    )
    if not command.reason or _names_value(command.reason, belief):
        return new.id, [_ended(belief, new, command.reason, correction=command.correction), new]
    # An event of the successor holds the reason, so that it is erased with the value it explains.
    explained = BeliefAmended(id=new.id, owner=new.owner, reason=command.reason)
    return new.id, [_ended(belief, new, correction=command.correction), new, explained]


def _names_value(text: str, belief: Belief) -> bool:
    return folded_text(as_text(belief.value)) in folded_text(text)


def _end_of_successor(
    command: Supersession, belief: Belief, valid_from: Time | None, rivals: Sequence[Belief]
) -> Time | None:
    if command.valid_to is UNSET and (command.correction or valid_from == belief.valid_from):
        return belief.valid_to
    following = _first_after(end_of(belief.valid_to) - 1, rivals)
    next_start = following.valid_from if following else None
    valid_to = next_start if command.valid_to is UNSET else command.valid_to
    if command.valid_to and command.valid_to.is_date:
        valid_to = end_before(end_meant(command.valid_to), True, next_start)
    require_interval(valid_from, valid_to)
    if following and end_of(valid_to) > start_of(next_start):
        raise ValidationError(f"overlaps the later belief {following.id}", field="valid_to")
    return valid_to


def retract(
    command: Retraction,
    belief: Belief,
    previous: Belief | None,
    mint: Mint,
    former_end: Time | None = None,
) -> list[Event]:
    """Stop believing it. Retracting twice is harmless, because clients retry.

    Nothing is restored that was itself retracted, or into an interval that a correction took.
    `former_end` is the end that `previous` had before it was replaced, which it gets back.
    """
    if belief.status == "retracted":
        return []
    retracted = BeliefRetracted(id=belief.id, owner=owner_of(belief), reason=command.reason)
    if not command.restore_previous or belief.corrected:
        return [retracted]
    if previous is None or previous.status == "retracted":
        return [retracted]
    valid_to = belief.valid_to
    if start_of(belief.valid_from) < end_of(former_end) < end_of(valid_to):
        valid_to = former_end
    restored = restated(previous, mint(after=1), belief.valid_from, valid_to)
    return [retracted, replace(restored, project=belief.project)]


def amend(command: Amendment, belief: Belief, rivals: Sequence[Belief]) -> list[Event]:
    """Change attributes. `rivals` stand in the `one` slot that a new project would put it in."""
    for rival in () if is_void(belief) else rivals:
        if rival.id != belief.id and _overlap(rival, belief):
            raise ConflictError(f"its slot there is taken by {rival.id}", field="project")
    amended = BeliefAmended(
        id=belief.id,
        owner=owner_of(belief),
        pinned=command.pinned,
        tags=UNSET if command.tags is UNSET else tuple(command.tags),
        project=command.project,
        metadata=command.metadata,
        visibility=command.visibility,
    )
    unchanged = all(same(new, getattr(belief, name)) for name, new in amended.changes().items())
    return [] if unchanged else [amended]


def chain_of(belief: Belief, relatives: Sequence[Belief]) -> list[Belief]:
    """All that replaced it, that it replaced or that restate it, however indirectly."""
    neighbours: dict[str, set[str]] = {}
    for one in (belief, *relatives):
        for other in filter(None, (one.supersedes, one.superseded_by, one.restates)):
            neighbours.setdefault(one.id, set()).add(other)
            neighbours.setdefault(other, set()).add(one.id)
    reached, frontier = {belief.id}, [belief.id]
    while frontier:
        found = neighbours.get(frontier.pop(), set()) - reached
        reached |= found
        frontier += found
    return [belief, *(one for one in relatives if one.id in reached and one.id != belief.id)]


def _require_value(value: Json) -> None:
    if value is None:
        raise ValidationError("must not be null; retract the belief instead", field="value")


def _first_after(start: int, beliefs: Sequence[Belief]) -> Belief | None:
    later = (belief for belief in beliefs if start_of(belief.valid_from) > start)
    return min(later, key=lambda belief: start_of(belief.valid_from), default=None)


def _overlap(first: Belief, second: Belief) -> bool:
    latest_start = max(start_of(first.valid_from), start_of(second.valid_from))
    return latest_start < min(end_of(first.valid_to), end_of(second.valid_to))


def _asserted(claim: Claim, valid_to: Time | None, ceiling: Ceiling, new_id: str) -> BeliefAsserted:
    assertion = claim.assertion
    confidence = score_of(assertion.confidence)
    sources = tuple(dict.fromkeys(assertion.derived_from)) if assertion.derived_from else ()
    event = BeliefAsserted(
        id=new_id,
        owner=claim.slot.owner,
        subject=assertion.subject,
        predicate=assertion.predicate,
        value=assertion.value,
        confidence=min(confidence, ceiling(sources)) if sources else confidence,
        valid_from=claim.valid_from,
        valid_to=valid_to,
        source=assertion.source or ("derived" if sources else "agent"),
        derived_from=sources,
        provenance=assertion.provenance,
        project=assertion.project,
        visibility=assertion.visibility or "private",
        cardinality=claim.cardinality,
    )
    if assertion.tags:
        event.tags = tuple(assertion.tags)
    if assertion.pinned:
        event.pinned = True
    if assertion.metadata:
        event.metadata = assertion.metadata
    return event


def _reinforced(belief: Belief, assertion: Assertion, ceiling: Ceiling) -> BeliefReinforced:
    """Saying it again is no new evidence: confidence rises only to a higher one that is given."""
    event = BeliefReinforced(id=belief.id, owner=owner_of(belief))
    sources = belief.derived_from
    if assertion.derived_from is not None:
        sources = tuple(dict.fromkeys(one for one in assertion.derived_from if one != belief.id))
        event.derived_from = sources
    if assertion.confidence is not None:
        event.confidence = max(
            belief.confidence, min(score_of(assertion.confidence), ceiling(sources))
        )
    if assertion.tags is not None:
        event.tags = tuple(assertion.tags)
    for name in ("source", "provenance", "pinned", "metadata", "visibility"):
        if (given := getattr(assertion, name)) is not None:
            setattr(event, name, given)
    return event


def _ended(
    belief: Belief, new: BeliefAsserted, reason: str | None = None, *, correction: bool = False
) -> Event:
    owner = owner_of(belief)
    if correction or new.valid_from is None or new.valid_from.micros <= start_of(belief.valid_from):
        return BeliefCorrected(id=belief.id, owner=owner, superseded_by=new.id, reason=reason)
    return BeliefSuperseded(
        id=belief.id, owner=owner, superseded_by=new.id, valid_to=new.valid_from, reason=reason
    )


def restated(
    belief: Belief, new_id: str, valid_from: Time | None, valid_to: Time | None
) -> BeliefAsserted:
    return BeliefAsserted(
        id=new_id,
        owner=owner_of(belief),
        subject=belief.subject,
        predicate=belief.predicate,
        value=belief.value,
        confidence=belief.confidence,
        valid_from=valid_from,
        valid_to=valid_to,
        source=belief.source,
        derived_from=belief.derived_from,
        provenance=belief.provenance,
        project=belief.project,
        tags=belief.tags,
        pinned=belief.pinned,
        metadata=belief.metadata,
        visibility=belief.visibility,
        cardinality=belief.cardinality,
        restates=belief.id,
        extractor=belief.extractor,
        proposal_id=belief.proposal_id,
        said_at=belief.said_at,
        # A signature is of one write, so it does not pass to another.
        knowledge=belief.knowledge and replace(belief.knowledge, signature=None),
    )
