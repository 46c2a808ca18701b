"""Record and read decisions and outcomes."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from ledger.domain.core.scope import WHOLE_TENANT, Scope, owner_of
from ledger.domain.decisions import decisions as rules
from ledger.projections.decisions.decisions import (
    DECISIONS,
    OF_DECISION,
    OUTCOMES,
    matching,
    selected,
)
from ledger.service.decisions.outcome_ids import with_ids
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.log import log, receipts
from ledger.store.models.presenting import present, present_page
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Page, Past
from ledger.wire.decisions import (
    Decision,
    DecisionBatch,
    DecisionCounts,
    DecisionQuery,
    DecisionReceipt,
    NewDecision,
    NewOutcome,
    Outcome,
    OutcomeQuery,
)
from ledger.wire.errors import ErasedError, naming
from ledger.wire.time import Time

_Item = TypeVar("_Item", NewDecision, NewOutcome)


def _prepare(write: Write, batch: DecisionBatch) -> Iterator[None]:
    for decision in batch.decisions:
        write.want_any([decision.id, *(decision.evidence or ())])
        write.unit(OUTCOMES).want(OF_DECISION, (decision.id,))
    for outcome in batch.outcomes:
        write.want_any([outcome.decision_id, *([outcome.id] if outcome.id else [])])
    yield


@serves(endpoints.DECISIONS_RECORD)
@writes("decisions.record", prepare=_prepare)
def record(write: Write, batch: DecisionBatch) -> DecisionReceipt:
    """Record decisions and outcomes, all or nothing. Known ones are skipped."""
    batch = with_ids(batch, write.caller.idempotency_key)
    write.want_any([rules.id_of(outcome) for outcome in batch.outcomes])
    ids = [item.id for item in batch.decisions]
    ids += [one for item in batch.outcomes for one in (rules.id_of(item), item.decision_id)]
    erased = receipts.buried(write.appender.connection, write.appender.head, "id", ids)
    times = [one.decided_at if one.seen_position is None else None for one in batch.decisions]
    last_positions = {time: _last_position(write, time) for time in set(times)}
    recorded, passed_over = DecisionCounts(), []
    for index, decision in enumerate(batch.decisions):
        with naming(f"decisions[{index}]"):
            decision, scope = _within_batch(write, batch, decision)
            if _is_new(write, decision, scope, erased):
                _record_decision(write, decision, scope, last_positions[times[index]])
                passed_over += _match_early(write, decision.id, scope)
                recorded.decisions += 1
    for index, outcome in enumerate(batch.outcomes):
        with naming(f"outcomes[{index}]"):
            rules.require_one_answer(outcome)
            outcome, scope = _within_batch(write, batch, outcome)
            is_new = _is_new(write, outcome, scope, erased)
            judged = write.find(DECISIONS, outcome.decision_id, scope)
            # A repeat of one that came early is checked too, so that its sender learns the cause.
            if judged and (is_new or not write.written(OUTCOMES, rules.id_of(outcome)).matched):
                rules.require_fit(outcome, judged)
            if is_new:
                _record_outcome(write, outcome, judged, scope, erased)
                recorded.outcomes += 1
    skipped = DecisionCounts(
        len(batch.decisions) - recorded.decisions, len(batch.outcomes) - recorded.outcomes
    )
    given = {one.id: write.written(OUTCOMES, rules.id_of(one)) for one in batch.outcomes}
    unmatched = [one.id for one in given.values() if not rules.counts(one, write.scope)]
    return DecisionReceipt(recorded, skipped, list(dict.fromkeys(unmatched + passed_over)))


@serves(endpoints.DECISIONS_QUERY)
@reads()
def query(view: View, query: DecisionQuery) -> Page[Decision]:
    """List decisions, newest first by `decided_at`."""
    page = matching(view, query).page(query.cursor, query.limit, order="decided_at")
    return present_page(view, DECISIONS, page)


@serves(endpoints.DECISIONS_GET)
@reads()
def get(view: View, decision_id: str, _query: Past) -> Decision:
    """Read a decision."""
    return present(view, DECISIONS, view.get(DECISIONS, decision_id))


@serves(endpoints.OUTCOMES_QUERY)
@reads()
def outcomes(view: View, query: OutcomeQuery) -> Page[Outcome]:
    """List outcomes, newest first by `observed_at`."""
    rows = selected(view.rows(OUTCOMES).where(decision_id=query.decision_id), query, "observed_at")
    return rows.page(query.cursor, query.limit, order="observed_at")


def _within_batch(write: Write, batch: DecisionBatch, item: _Item) -> tuple[_Item, Scope]:
    item = replace(item, user_id=item.user_id or batch.user_id, shared=item.shared or batch.shared)
    named = write.scope.narrowed(item.user_id, item.agent_id)
    return item, Scope(write.scope.user_id, named.agent_id)


def _is_new(write: Write, item: NewDecision | NewOutcome, scope: Scope, erased: set[str]) -> bool:
    if item.id in erased:
        raise ErasedError(f"{item.id} has been erased", field="id")
    known = write.find_any(rules.id_of(item), WHOLE_TENANT)
    if known is not None:
        rules.require_repeat(item, known, scope)
        write.shown.add(known.position)
    return known is None


def _last_position(write: Write, time: Time | None) -> int:
    """The last position that a decision made then can have seen."""
    appender = write.appender
    if time is None or time.micros >= appender.recorded_at:
        return appender.position
    if time.micros > appender.head.recorded_at:
        appender.flush()
    return log.last_position_at(appender.connection, appender.head, time.micros)


def _record_decision(write: Write, command: NewDecision, scope: Scope, last_position: int) -> None:
    write.referred_to(command.evidence or (), "evidence", scope)
    owner = scope.owner_for(command, command.subject)
    event = rules.record_decision(command, owner, write.now, last_position, write.caller.trace_id)
    write.emit([event], scope)


def _match_early(write: Write, decision_id: str, scope: Scope) -> list[str]:
    """Gives the ids of the earlier outcomes, in this scope, that do not fit the decision."""
    passed_over = []
    for early in write.unit(OUTCOMES).find(OF_DECISION, (decision_id,)):
        if not _match(write, early, scope) and scope.sees(early):
            passed_over.append(early.id)
            write.shown.add(early.position)
    return passed_over


def _record_outcome(
    write: Write, command: NewOutcome, decision: Decision | None, scope: Scope, erased: set[str]
) -> None:
    if command.decision_id in erased:
        raise ErasedError(f"{command.decision_id} has been erased", field="decision_id")
    user_bound = write.caller.credential.bound.user_id is not None
    # Were it another user's for even one event, erasing that user would take the decision too.
    owner = scope.owner_for(command) if decision is None else owner_of(decision)
    write.emit([rules.record_outcome(command, owner, write.now, user_bound=user_bound)], scope)
    if decision is not None:
        _match(write, write.written(OUTCOMES, rules.id_of(command)), scope)


def _match(write: Write, outcome: Outcome, scope: Scope) -> bool:
    """False if it does not fit its decision."""
    decision = write.written(DECISIONS, outcome.decision_id)
    verdict = decision.user_verdict if outcome.user_bound else decision.verdict
    standing = write.find(OUTCOMES, verdict.outcome_id, WHOLE_TENANT) if verdict else None
    events = rules.match(outcome, decision, standing)
    write.emit(events, scope)
    return bool(events)
