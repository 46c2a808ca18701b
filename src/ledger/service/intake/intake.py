"""Submit candidates, and settle the conflicts among them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ledger.domain.beliefs.beliefs import Claim
from ledger.domain.core.confidence import score_of
from ledger.domain.core.copies import StoredCopies, check_copies
from ledger.domain.core.scope import Owner
from ledger.domain.core.validity import last_day
from ledger.domain.intake import intake as rules
from ledger.domain.intake.intake import IntakeVerdict
from ledger.projections.beliefs import slots
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.intake import intake as model
from ledger.projections.intake.agents import AGENTS
from ledger.projections.intake.intake import INTAKE, OPEN_AGAINST
from ledger.service.beliefs import beliefs, predicates
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.intake import agents, namesakes, neighbours
from ledger.service.intake.proposals import Proposals
from ledger.store.models.presenting import present, present_page
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.agents import MemoryPolicy
from ledger.wire.beliefs import Assertion, Belief, Supersession
from ledger.wire.common import Page, Past, Scoped
from ledger.wire.errors import ConflictError, ValidationError, naming
from ledger.wire.intake import (
    Acknowledged,
    IntakeItem,
    IntakeQuery,
    IntakeResolution,
    IntakeResult,
    IntakeStats,
    PendingQuery,
    Submission,
)

_PENDING_REASONS = {None: None, "conflict": None, "clarification": "matches_retracted"}


def _prepare(write: Write, submission: Submission) -> Iterator[None]:
    write.unit(AGENTS).want_id(_require_agent(write))
    submission = rules.with_sharing(submission, write.scope)
    candidates = [_within(write, submission, one) for one in submission.candidates]
    for candidate in candidates:
        predicates.want(write, candidate.predicate)
    yield
    for candidate in candidates:
        slots.want_alike(write.unit(BELIEFS), beliefs.claim_of(write, candidate))
    yield from beliefs.prepare_assertions(write, candidates)


@serves(endpoints.INTAKE_SUBMIT)
@writes("intake.submit", prepare=_prepare)
def submit(write: Write, submission: Submission) -> IntakeResult:
    """Judge candidates in order: each is accepted, reinforced, rejected or held as a conflict."""
    agent_id = _require_agent(write)
    submission = rules.with_sharing(submission, write.scope)
    limit = write.settings.max_request_bytes
    check_copies("context", submission.context, len(submission.candidates), "candidate", limit)
    copies = StoredCopies(limit)
    policy = agents.policy_of(write, agent_id)
    claims, items = [], []
    for index, candidate in enumerate(submission.candidates):
        with naming(f"candidates[{index}]"):
            claims.append(beliefs.claim_of(write, _within(write, submission, candidate)))
    users = {claim.slot.owner.user_id for claim in claims}
    for index, claim in enumerate(claims):
        with naming(f"candidates[{index}]"):
            confidence = _confidence(write, claim.assertion)
        verdict, belief = _admit(write, claim, confidence, agent_id, policy)
        if belief is not None:
            copies.add(belief)
        owner, item_id = Owner(claim.slot.owner.user_id, agent_id), write.mint(INTAKE)()
        kept = rules.as_kept(submission, users, owner)
        write.emit([rules.decided(kept, claim, confidence, verdict, belief, owner, item_id)])
        items.append(write.written(INTAKE, item_id))
        copies.add(items[-1].existing_value)
    count = Counter(item.status for item in items)
    return IntakeResult(
        correlation_id=submission.correlation_id,
        accepted=count["accepted"],
        reinforced=count["reinforced"],
        conflicts=count["conflict"],
        rejected=count["rejected"],
        items=items,
    )


@serves(endpoints.INTAKE_RESOLVE)
@writes("intake.resolve")
def resolve(write: Write, item_id: str, command: IntakeResolution) -> IntakeItem:
    """Settle a conflict: keep what is believed, replace it from now on, or correct it."""
    item = write.get_to_change(INTAKE, item_id)
    if rules.needs_resolving(item, command):
        belief = None if command.action == "keep" else overrule(write, item, command)
        against = item.belief_id
        others = write.unit(INTAKE).find(OPEN_AGAINST, (against,)) if against else []
        resolved = rules.resolve(item, others, command, belief.id if belief else None)
        write.emit(resolved)
        if belief is not None:
            for event in resolved:
                namesakes.relate(write, write.written(INTAKE, event.id))
    return present(write, INTAKE, write.written(INTAKE, item_id))


@serves(endpoints.INTAKE_ACKNOWLEDGE)
@writes("intake.acknowledge")
def acknowledge(write: Write, item_id: str, _command: Scoped) -> IntakeItem:
    """Take an item off the pending list. It can still be resolved."""
    write.emit(rules.acknowledge(write.get_to_change(INTAKE, item_id)))
    return present(write, INTAKE, write.written(INTAKE, item_id))


@serves(endpoints.INTAKE_ACKNOWLEDGE_ALL)
@writes("intake.acknowledge_all")
def acknowledge_all(write: Write, command: Scoped) -> Acknowledged:
    """Take all of an agent's items off the pending list, or with `user_id` those of one user."""
    _require_agent(write)
    items = model.pending(write.view(), command.user_id).all()[::-1]
    for item in items:
        write.unit(INTAKE).want_record(item.position)
    write.emit([event for item in items for event in rules.acknowledge(item)])
    return Acknowledged(len(items))


@serves(endpoints.INTAKE_PENDING)
@reads()
def pending(view: View, query: PendingQuery) -> Page[IntakeItem]:
    """List the conflicts and requests for clarification that still wait."""
    rows = model.pending(view, query.user_id).where(reason=_PENDING_REASONS[query.status])
    page = rows.page(query.cursor, query.limit)
    return present_page(view, INTAKE, page)


@serves(endpoints.INTAKE_QUERY)
@reads()
def query(view: View, query: IntakeQuery) -> Page[IntakeItem]:
    """List intake items, whatever became of them."""
    rows = view.rows(INTAKE).where(
        user_id=query.user_id,
        status=query.status,
        correlation_id=query.correlation_id,
        subject=query.subject,
        resolved=None if query.resolved is None else int(query.resolved),
    )
    page = rows.rather("newest").page(query.cursor, query.limit)
    return present_page(view, INTAKE, page)


@serves(endpoints.INTAKE_GET)
@reads()
def get(view: View, item_id: str, _query: Past) -> IntakeItem:
    """Read an intake item."""
    return present(view, INTAKE, view.get(INTAKE, item_id))


@serves(endpoints.INTAKE_STATS)
@reads()
def stats(view: View, query: Past) -> IntakeStats:
    """Count what became of an agent's candidates, or without `agent_id` of all in scope."""
    count = defaultdict(
        lambda: (0, 0, 0), model.counts(view.rows(INTAKE).where(user_id=query.user_id))
    )
    conflicts, waiting, resolved = count["conflict"]
    return IntakeStats(
        total=sum(one[0] for one in count.values()),
        accepted=count["accepted"][0],
        reinforced=count["reinforced"][0],
        conflicts=conflicts,
        rejected=count["rejected"][0],
        pending=waiting,
        resolved=resolved,
    )


def _require_agent(write: Write) -> str:
    if write.scope.agent_id is None:
        raise ValidationError("is required, unless the scope names an agent", field="agent_id")
    return write.scope.agent_id


def _within(write: Write, submission: Submission, candidate: Assertion) -> Assertion:
    named = write.scope.narrowed(submission.user_id, None).narrowed(candidate.user_id, None)
    return replace(candidate, user_id=named.user_id, shared=candidate.shared or submission.shared)


def _confidence(write: Write, candidate: Assertion) -> float:
    """No higher than its weakest source's."""
    sources = write.referred_to(candidate.derived_from or (), "derived_from")
    return min([score_of(candidate.confidence), *(getattr(s, "confidence", 1.0) for s in sources)])


def _admit(
    write: Write, claim: Claim, confidence: float, agent_id: str, policy: MemoryPolicy
) -> tuple[IntakeVerdict, Belief | None]:
    """A candidate that the rules of belief refuse is rejected, and the others go on."""
    position = write.appender.position
    try:
        near = neighbours.of_candidate(write, claim, agent_id)
        verdict = rules.judge(claim, confidence, near, policy)
        belief = _assert(write, verdict.claims)
    except (ValidationError, ConflictError) as error:
        if not write.appender.undo_after(position):
            raise
        return IntakeVerdict("rejected", "invalid", detail=str(error)), None
    return verdict, belief


def overrule(write: Write, item: IntakeItem, command: IntakeResolution) -> Belief | None:
    """It is judged against what stands today, which may not be what it first clashed with."""
    if item.extractor is not None:
        return Proposals(write, item.extractor).overrule(item, command.action == "correct")
    assert item.agent_id is not None and item.belief_id is not None
    claim = beliefs.claim_of(write, rules.candidate_of(item))
    if claim.cardinality != "one" and (known := _object_in_the_way(write, item)):
        change = Supersession(
            value=item.value, confidence=item.confidence, correction=command.action == "correct"
        )
        successor, events = beliefs.succession(write, known, change)
        write.emit(events)
        return write.written(BELIEFS, successor)
    # The belief is the agent's, but whoever resolves the conflict is the one who writes it.
    claim = replace(claim, assertion=replace(claim.assertion, agent_id=None))
    # The item has the end as a time, and the next value may have arrived while it waited.
    claim = replace(claim, ends_by_date=last_day(claim.assertion.valid_to) is not None)
    if command.action == "replace":
        near = neighbours.of_candidate(write, claim, item.agent_id)
        return _assert(write, rules.overriding(claim, near))
    wrong = write.get(BELIEFS, item.belief_id)
    near = neighbours.of_candidate(
        write, replace(claim, valid_from=wrong.valid_from), item.agent_id
    )
    return _assert(write, rules.correcting(claim, wrong, near))


def _object_in_the_way(write: Write, item: IntakeItem) -> Belief | None:
    """A knowledge object has one value whatever its predicate. Gives its latest version."""
    belief = write.find(BELIEFS, item.belief_id or "") if item.reason == "contradicts" else None
    while belief and belief.superseded_by:
        belief = write.find(BELIEFS, belief.superseded_by)
    return belief if belief and belief.knowledge and belief.status == "active" else None


def _assert(write: Write, claims: Sequence[Claim]) -> Belief | None:
    made = [beliefs.decide(write, claim) for claim in claims]
    return made[-1] if made else None
