"""Assert, supersede, retract, amend and read beliefs."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import UNSET
from msgspec.structs import replace

from ledger.domain.beliefs import beliefs as rules
from ledger.domain.beliefs.batches import Starts
from ledger.domain.beliefs.beliefs import Ceiling, Claim, Slot
from ledger.domain.core.copies import StoredCopies
from ledger.domain.core.events import Event
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.core.validity import end_meant, end_of, start_of
from ledger.domain.ids import Mint
from ledger.projections.beliefs import beliefs as model
from ledger.projections.beliefs import slots
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.slots import SlotSearch
from ledger.service.beliefs import histories, predicates
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.memories import forgetting, late_echoes
from ledger.service.memories.reach import reach
from ledger.store.models.presenting import present, present_all, present_page
from ledger.store.models.unit_of_work import UnitOfWork
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.beliefs import (
    Amendment,
    Assertion,
    AssertionBatch,
    Belief,
    BeliefQuery,
    Predicate,
    Retraction,
    Supersession,
)
from ledger.wire.common import Items, Page, PagedPast, Past
from ledger.wire.errors import LedgerError
from ledger.wire.log import HistoryLine
from ledger.wire.time import Time


def prepare_assertions(write: Write, assertions: Sequence[Assertion]) -> Iterator[None]:
    for name in {assertion.predicate for assertion in assertions}:
        predicates.want(write, name)
    yield
    for assertion in assertions:
        _want(write, write.unit(BELIEFS), claim_of(write, assertion))
    yield


def _prepare_one(write: Write, belief_id: str, _command: object) -> Iterator[None]:
    write.unit(BELIEFS).want_id(belief_id)
    yield


@serves(endpoints.BELIEFS_CREATE)
@writes("beliefs.create", prepare=lambda write, assertion: prepare_assertions(write, [assertion]))
def create(write: Write, assertion: Assertion) -> Belief:
    """Assert a belief.

    An equal value whose interval covers the new one is reinforced instead, with status 200.
    """
    return present(write, BELIEFS, decide(write, claim_of(write, assertion)))


@serves(endpoints.BELIEFS_CREATE_MANY)
@writes("beliefs.create_many")
def create_many(write: Write, batch: AssertionBatch) -> Items[Belief]:
    """Assert beliefs in order, all or nothing.

    Two values with the same start are refused where the predicate has one value at a time.
    """
    starts = Starts()
    ruled = predicates.rules_of(write, {item.predicate for item in batch.items})
    unit, planned = write.unit(BELIEFS), []
    beliefs: list[Belief] = []
    try:
        for assertion in batch.items:
            claim = claim_of(write, assertion, ruled[assertion.predicate])
            starts.add(claim)
            planned.append((claim, _want(write, unit, claim)))
    except LedgerError as error:
        raise error.within(f"items[{len(planned)}]") from None
    slots.read_ahead(unit, planned)
    mint, ceiling = write.mint(BELIEFS), partial(_weakest, write)
    copies = StoredCopies(write.settings.max_request_bytes)
    try:
        for claim, search in planned:
            belief = _decide(write, unit, claim, search, ceiling, mint)
            if belief.reinforcements:
                copies.add(belief)
            beliefs.append(belief)
    except LedgerError as error:
        raise error.within(f"items[{len(beliefs)}]") from None
    late_echoes.forget_session_items(write, beliefs)
    # A later item may have changed what an earlier one made.
    return Items(present_all(write, BELIEFS, [unit.at(one.position) or one for one in beliefs]))


@serves(endpoints.BELIEFS_SUPERSEDE)
@writes("beliefs.supersede", prepare=_prepare_one)
def supersede(write: Write, belief_id: str, command: Supersession) -> Belief:
    """Replace a belief, because the world changed or because it was never true."""
    belief = write.get_to_change(BELIEFS, belief_id)
    new_id, events = succession(write, belief, command)
    write.emit(events)
    return present(write, BELIEFS, write.written(BELIEFS, new_id))


@serves(endpoints.BELIEFS_RETRACT)
@writes("beliefs.retract", prepare=_prepare_one)
def retract(write: Write, belief_id: str, command: Retraction) -> Belief:
    """Stop believing it, for every time in the world."""
    belief = write.get_to_change(BELIEFS, belief_id)
    if not command.with_turns:
        _retract(write, belief, command)
    elif not command.restore_previous:
        forgetting.forget(write, belief, command.reason)
    else:
        # The earlier value is to hold again, so only this one is forgotten.
        found = reach(write.view(), [belief])
        forgetting.loosen(write, found)
        _retract(write, belief, command)
        forgetting.retract(write, found.taken, command.reason)
    return present(write, BELIEFS, write.written(BELIEFS, belief_id))


@serves(endpoints.BELIEFS_UPDATE)
@writes("beliefs.update", prepare=_prepare_one)
def update(write: Write, belief_id: str, command: Amendment) -> Belief:
    """Change a belief's attributes."""
    belief = write.get_to_change(BELIEFS, belief_id)
    rivals: list[Belief] = []
    moves = command.project is not UNSET and command.project != belief.project
    if moves and predicates.cardinality(write, belief.predicate) == "one":
        slot = replace(rules.slot_of(belief), project=command.project)
        rivals = slots.around(write.unit(BELIEFS), slot, start_of(belief.valid_from))
    write.emit(rules.amend(command, belief, rivals))
    return present(write, BELIEFS, write.written(BELIEFS, belief_id))


@serves(endpoints.BELIEFS_QUERY)
@reads(brief=lambda query: query.subject is not None)
def query(view: View, query: BeliefQuery) -> Page[Belief]:
    """List the beliefs that hold."""
    rows = model.holding(view, query.valid_at).where(
        subject=query.subject,
        project=query.project,
        user_id=query.user_id,
    )
    if query.predicate is not None:
        rows.among("predicate", [query.predicate, predicates.rule_in(view, query.predicate).name])
    page = rows.page(query.cursor, query.limit, unsorted=query.subject is not None)
    return present_page(view, BELIEFS, page)


@serves(endpoints.BELIEFS_GET)
@reads(brief=lambda *_arguments: True)
def get(view: View, belief_id: str, _query: Past) -> Belief:
    """Read a belief, in any status."""
    return present(view, BELIEFS, view.get(BELIEFS, belief_id))


@serves(endpoints.BELIEFS_HISTORY)
@reads()
def history(view: View, belief_id: str, query: PagedPast) -> Page[HistoryLine]:
    """List the events of a belief's whole supersession chain."""
    return histories.of_belief(view, view.get(BELIEFS, belief_id), query)


def claim_of(write: Write, assertion: Assertion, predicate: Predicate | None = None) -> Claim:
    predicate = predicate or predicates.rule(write, assertion.predicate)
    if predicate.name != assertion.predicate:
        assertion = replace(assertion, predicate=predicate.name)
    owner = write.scope.owner_for(assertion, assertion.subject)
    ends_by_date = assertion.valid_to is not None and assertion.valid_to.is_date
    if ends_by_date:
        assertion = replace(assertion, valid_to=end_meant(assertion.valid_to))
    return Claim(
        assertion,
        Slot(owner, assertion.project, assertion.subject, assertion.predicate),
        write.now if assertion.valid_from is UNSET else assertion.valid_from,
        predicate.cardinality,
        ends_by_date,
    )


def succession(write: Write, belief: Belief, command: Supersession) -> tuple[str, list[Event]]:
    """Decide a supersession. Gives the successor's id, and the events to emit."""
    rivals: list[Belief] = []
    has_end = belief.valid_to is not None
    if has_end and "one" in (belief.cardinality, predicates.cardinality(write, belief.predicate)):
        last_moment = end_of(belief.valid_to) - 1
        rivals = slots.around(write.unit(BELIEFS), rules.slot_of(belief), last_moment)
    return rules.supersede(command, belief, rivals, write.now, write.mint(BELIEFS))


def decide(write: Write, claim: Claim) -> Belief:
    """Assert a claim, and give the belief that is new or reinforced."""
    unit, ceiling = write.unit(BELIEFS), partial(_weakest, write)
    return _decide(write, unit, claim, slots.search_for(claim), ceiling, write.mint(BELIEFS))


def _retract(write: Write, belief: Belief, command: Retraction) -> None:
    previous, former_end = None, None
    if command.restore_previous and belief.supersedes is not None:
        previous = write.find(BELIEFS, belief.supersedes)
        before = write.view().at_time(Time.from_micros(belief.recorded_at.micros - 1))
        if as_it_was := before.find(BELIEFS, belief.supersedes):
            former_end = as_it_was.valid_to
    write.emit(rules.retract(command, belief, previous, write.mint(BELIEFS), former_end))


def _want(write: Write, unit: UnitOfWork[Belief], claim: Claim) -> SlotSearch:
    search = slots.search_for(claim)
    unit.want(*search)
    if claim.assertion.derived_from:
        write.want_any(claim.assertion.derived_from)
    return search


def _decide(
    write: Write,
    unit: UnitOfWork[Belief],
    claim: Claim,
    search: SlotSearch,
    ceiling: Ceiling,
    mint: Mint,
) -> Belief:
    scope = write.scope.narrowed(None, claim.assertion.agent_id)
    if claim.assertion.derived_from:
        write.referred_to(claim.assertion.derived_from, "derived_from", scope)
    standing = slots.standing(unit, claim, search)
    if standing and (remainder := rules.remainder_in_the_way(claim, standing)):
        beyond = slots.around(unit, claim.slot, start_of(remainder.valid_from))
        standing = slots.oldest_first([*standing, *beyond])
    belief_id, events = rules.assert_belief(claim, standing, ceiling, mint)
    write.emit(events, scope)
    belief = unit.get(belief_id)
    assert belief is not None
    return belief


def _weakest(write: Write, source_ids: Sequence[str]) -> float:
    """A source without a confidence, such as a signal, sets no ceiling."""
    sources = (write.find_any(source_id, WHOLE_TENANT) for source_id in source_ids)
    return min((getattr(source, "confidence", 1.0) for source in sources), default=1.0)
