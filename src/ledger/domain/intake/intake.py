"""The rules of intake: what becomes of a candidate, and how a conflict is resolved.

A claim is judged against its neighbours: the beliefs of its user, project, subject and predicate
that its agent sees, which are the agent's own and the shared ones.
"""

from collections.abc import Sequence, Set

from msgspec import Struct
from msgspec.structs import asdict, replace

from ledger.domain.beliefs.beliefs import Claim, hands_over, is_void, remainder_in_the_way, slot_of
from ledger.domain.core.events import Event
from ledger.domain.core.likeness import folded_text, likeness
from ledger.domain.core.scope import DEFAULT_AGENT, Owner, Scope, owner_of
from ledger.domain.core.validity import end_of, require_interval, start_of
from ledger.domain.intake.intake_events import IntakeAcknowledged, IntakeDecided, IntakeResolved
from ledger.wire.agents import MemoryPolicy
from ledger.wire.beliefs import Assertion, Belief
from ledger.wire.errors import ConflictError, ValidationError
from ledger.wire.intake import (
    HeldAttributes,
    IntakeItem,
    IntakeReason,
    IntakeResolution,
    IntakeStatus,
    Submission,
)


class IntakeVerdict(Struct, frozen=True):
    """What intake decided about one candidate.

    `claims` are to be asserted, in order. `against` is the belief that it clashes with.
    """

    status: IntakeStatus
    reason: IntakeReason
    claims: Sequence[Claim] = ()
    against: Belief | None = None
    detail: str | None = None


def judge(
    claim: Claim, confidence: float, neighbours: Sequence[Belief], policy: MemoryPolicy
) -> IntakeVerdict:
    """`confidence` is what the belief would have."""
    assertion = claim.assertion
    if refused := against_policy(assertion.predicate, confidence, policy):
        return refused
    if assertion.value is None:
        raise ValidationError("must not be null", field="value")
    require_interval(claim.valid_from, assertion.valid_to)

    rivals = _rivals(claim, neighbours)
    if not rivals and (again := _restatement(claim, neighbours)):
        return IntakeVerdict("reinforced", "duplicate", [again])
    if retracted := last_retracted(_alike(claim, neighbours)):
        return IntakeVerdict("conflict", "matches_retracted", against=retracted)
    if not rivals:
        return IntakeVerdict("accepted", "new", overriding(claim, neighbours))
    if all(hands_over(rival, claim.valid_from) for rival in rivals):
        return IntakeVerdict("accepted", "new", [_bounded(claim, neighbours)])
    verdict = contest(confidence, rivals, policy)
    if verdict.status != "accepted":
        return verdict
    return replace(verdict, claims=overriding(claim, neighbours))


def against_policy(predicate: str, confidence: float, policy: MemoryPolicy) -> IntakeVerdict | None:
    allowed = policy.allowed_predicates
    if allowed is not None and folded_text(predicate) not in map(folded_text, allowed):
        return IntakeVerdict("rejected", "predicate_not_allowed")
    if confidence < policy.min_confidence:
        detail = f"the agent's least confidence is {policy.min_confidence:g}"
        return IntakeVerdict("rejected", "low_confidence", detail=detail)
    return None


def last_retracted(alike: Sequence[Belief]) -> Belief | None:
    """A value that was asserted anew is clarified already, and an undo says nothing of it."""
    last = next((belief for belief in reversed(alike) if not belief.undone), None)
    return last if last and last.status == "retracted" else None


def contest(confidence: float, rivals: Sequence[Belief], policy: MemoryPolicy) -> IntakeVerdict:
    """Whether another value takes a `one` slot from those that hold it."""
    strongest = max(rivals, key=lambda belief: belief.confidence)
    if policy.on_conflict == "ask":
        return IntakeVerdict("conflict", "contradicts", against=strongest)
    if policy.on_conflict == "newest_wins" or confidence > strongest.confidence:
        return IntakeVerdict("accepted", policy.on_conflict)
    return IntakeVerdict("rejected", "not_more_confident", against=strongest)


def overriding(claim: Claim, neighbours: Sequence[Belief]) -> list[Claim]:
    """The claims that make this one hold. What replaces a belief keeps its owner and attributes."""
    rivals = _rivals(claim, neighbours)
    claims = {owner_of(rival): _in_place_of(claim, rival) for rival in rivals}
    if claim.slot.owner in claims:
        own = _bounded(claims.pop(claim.slot.owner), neighbours)
    elif rivals and claim.slot.owner.agent_id is not None:
        return list(claims.values())
    else:
        own = _restatement(claim, neighbours) or _bounded(claim, neighbours)
    return [*claims.values(), own]


def correcting(claim: Claim, belief: Belief, neighbours: Sequence[Belief]) -> list[Claim]:
    """The claims that make this one hold in the belief's place, from the belief's start."""
    claim = replace(claim, valid_from=belief.valid_from)
    if belief.status == "retracted":
        return overriding(claim, neighbours)
    if belief.corrected:
        raise ConflictError(f"{belief.id} has been corrected already, by {belief.superseded_by}")
    if claim.cardinality != "one" or belief.project != claim.slot.project:
        raise ConflictError(f"{belief.id} no longer competes with this candidate")
    claim = replace(claim, assertion=replace(claim.assertion, valid_to=belief.valid_to))
    return [_in_place_of(claim, belief)]


def with_sharing(submission: Submission, scope: Scope) -> Submission:
    """What no agent in particular stores is for all to see."""
    if submission.default_agent and submission.agent_id is None and scope.agent_id == DEFAULT_AGENT:
        return replace(submission, shared=True)
    return submission


def as_kept(submission: Submission, users: Set[str | None], owner: Owner) -> Submission:
    """The context may tell of any of the candidates' `users`.

    So it is not kept where another could read it, or where erasing one of them would leave it.
    """
    return submission if users <= {owner.user_id, None} else replace(submission, context=None)


def decided(
    submission: Submission,
    claim: Claim,
    confidence: float,
    verdict: IntakeVerdict,
    belief: Belief | None,
    owner: Owner,
    item_id: str,
) -> IntakeDecided:
    """`belief` is the one that the verdict made or reinforced."""
    assertion, against = claim.assertion, verdict.against
    related = belief or against
    held = {name: getattr(assertion, name) for name in HeldAttributes.__struct_fields__}
    return IntakeDecided(
        id=item_id,
        owner=owner,
        correlation_id=submission.correlation_id,
        context=submission.context,
        subject=assertion.subject,
        predicate=assertion.predicate,
        # What an agent may not store does not enter the log by this way either.
        value=None if verdict.reason == "predicate_not_allowed" else assertion.value,
        confidence=confidence,
        status=verdict.status,
        reason=verdict.reason,
        detail=verdict.detail,
        belief_id=related.id if related else None,
        existing_value=against.value if against else None,
        derived_from=tuple(dict.fromkeys(assertion.derived_from or ())),
        attributes=HeldAttributes(**held) if verdict.status == "conflict" else None,
    )


def candidate_of(item: IntakeItem) -> Assertion:
    assert item.attributes is not None
    return Assertion(
        user_id=item.user_id,
        agent_id=item.agent_id,
        subject=item.subject,
        predicate=item.predicate,
        value=item.value,
        confidence=item.confidence,
        derived_from=list(item.derived_from) or None,
        **asdict(item.attributes),
    )


def acknowledge(item: IntakeItem) -> list[Event]:
    """Stop surfacing it. It can still be resolved."""
    return [IntakeAcknowledged(id=item.id, owner=owner_of(item))] if item.pending else []


def needs_resolving(item: IntakeItem, command: IntakeResolution) -> bool:
    """The same resolution twice is harmless, because clients retry."""
    if item.status != "conflict":
        raise ConflictError(f"{item.id} was {item.status}, so there is nothing to resolve")
    if item.resolution not in (None, command.action):
        raise ConflictError(f"{item.id} is already resolved, with {item.resolution}")
    return item.resolution is None


def resolve(
    item: IntakeItem, others: Sequence[IntakeItem], command: IntakeResolution, belief_id: str | None
) -> list[Event]:
    """One answer settles the same question, however often the agent raised it."""
    question = _question(item)
    repeats = [
        other
        for other in others
        if other.id != item.id and other.resolution is None and _question(other) == question
    ]
    return [
        IntakeResolved(
            id=one.id,
            owner=owner_of(one),
            action=command.action,
            belief_id=belief_id,
            reason=command.reason,
        )
        for one in (item, *repeats)
    ]


def _question(item: IntakeItem) -> tuple[object, ...]:
    held = item.attributes
    terms = held and (held.shared, held.valid_from, held.valid_to)
    return (owner_of(item), item.belief_id, item.reason, item.act, likeness(item.value), terms)


def _alike(claim: Claim, beliefs: Sequence[Belief]) -> list[Belief]:
    wanted = likeness(claim.assertion.value)
    return [belief for belief in beliefs if likeness(belief.value) == wanted]


def _holding(claim: Claim, neighbours: Sequence[Belief]) -> list[Belief]:
    """At the claim's start. In a `one` slot the agent's own hides the shared, for its own claim."""
    start = start_of(claim.valid_from)
    holding = [
        belief
        for belief in neighbours
        if not is_void(belief) and start_of(belief.valid_from) <= start < end_of(belief.valid_to)
    ]
    if claim.cardinality == "one" and claim.slot.owner.agent_id is not None:
        return [belief for belief in holding if belief.agent_id is not None] or holding
    return holding


def _later(claim: Claim, neighbours: Sequence[Belief]) -> list[Belief]:
    """What follows it in a `one` slot, soonest first, less what the agent's own belief hides."""
    if claim.cardinality != "one":
        return []
    owner, start = claim.slot.owner, start_of(claim.valid_from)
    own = [belief for belief in _holding(claim, neighbours) if belief.agent_id is not None]
    hidden_until = max((end_of(belief.valid_to) for belief in own), default=start)
    later = [
        belief
        for belief in neighbours
        if not is_void(belief) and start_of(belief.valid_from) > start
        if owner_of(belief) == owner
        or (owner.agent_id is not None and start_of(belief.valid_from) >= hidden_until)
    ]
    return sorted(later, key=lambda belief: start_of(belief.valid_from))


def _rivals(claim: Claim, neighbours: Sequence[Belief]) -> list[Belief]:
    if claim.cardinality != "one":
        return []
    holding = _holding(claim, neighbours)
    alike = _alike(claim, holding)
    return [belief for belief in holding if belief not in alike]


def _restatement(claim: Claim, neighbours: Sequence[Belief]) -> Claim | None:
    """The claim in the spelling and the slot of a like belief that covers it, if there is one."""
    later = _later(claim, neighbours)
    end = claim.end_before(later[0] if later else None)
    for belief in _alike(claim, _holding(claim, neighbours)):
        serves = belief.agent_id is None or claim.slot.owner.agent_id is not None
        if serves and end_of(belief.valid_to) >= end_of(end):
            assertion = replace(claim.assertion, value=belief.value, valid_to=end)
            return replace(claim, assertion=assertion, slot=slot_of(belief))
    return None


def _bounded(claim: Claim, neighbours: Sequence[Belief]) -> Claim:
    """A backfill stops at a later belief even if that is a shared one, which it would hide."""
    later = _later(claim, neighbours)
    own = [belief for belief in neighbours if owner_of(belief) == claim.slot.owner]
    if not later or later[0] is remainder_in_the_way(claim, [b for b in own if not is_void(b)]):
        return claim
    valid_to = claim.end_before(later[0])
    if end_of(valid_to) > start_of(later[0].valid_from):
        raise ConflictError(f"overlaps the later belief {later[0].id}", field="valid_to")
    return replace(claim, assertion=replace(claim.assertion, valid_to=valid_to))


def _in_place_of(claim: Claim, belief: Belief) -> Claim:
    given = claim.assertion
    assertion = replace(
        given,
        tags=list(belief.tags) if given.tags is None else given.tags,
        pinned=belief.pinned if given.pinned is None else given.pinned,
        metadata=belief.metadata if given.metadata is None else given.metadata,
        visibility=given.visibility or belief.visibility,
    )
    return replace(claim, assertion=assertion, slot=slot_of(belief))
