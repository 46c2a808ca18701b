"""Set retention rules, and erase what has outlived them."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from ledger.domain.audit import retention as rules
from ledger.domain.beliefs.items import SESSION_ITEM
from ledger.domain.core.inputs import from_values
from ledger.projections.audit.retention import RULES
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.service.audit import erasure
from ledger.service.audit.holds import Cover
from ledger.service.audit.selection import ErasureSet, spread
from ledger.service.engine.callers import Caller
from ledger.service.engine.findings import Findings
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.log import tenants
from ledger.store.models.erasure import Found
from ledger.store.models.records import RecordTable
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Items
from ledger.wire.errors import NotFoundError, ValidationError
from ledger.wire.retention import (
    Expiry,
    RetainedKind,
    Retention,
    RetentionPeriod,
    RetentionRequest,
    RetentionRule,
    RetentionRun,
)

_STEP_RECORDS = 500
_CALL_RECORDS = 10_000


class _Step(NamedTuple):
    """Some of a table's records that are old enough for a rule."""

    terms: Retention
    table: RecordTable[Any]
    records: list[int]
    cover: Cover


@serves(endpoints.RETENTION_SET)
@writes("retention.set_rule", role="admin", whole_tenant=True)
def set_rule(write: Write, kind: str, period: RetentionPeriod) -> RetentionRule:
    """Erase a kind of record for good after so many days. A job applies the rules daily."""
    terms = from_values(Retention, {"kind": kind, **asdict(period)})
    write.emit(rules.set_rule(terms, _standing(write.view()).get(kind), write.mint(RULES)))
    return _standing(write.view())[kind]


@serves(endpoints.RETENTION_REMOVE)
@writes("retention.remove_rule", role="admin", whole_tenant=True)
def remove_rule(write: Write, kind: str) -> RetentionRule:
    """Stop erasing a kind of record."""
    if (rule := _standing(write.view()).get(kind)) is None:
        raise NotFoundError(f"there is no retention rule for {kind}")
    write.emit([rules.remove(rule)])
    return write.written(RULES, rule.id)


@serves(endpoints.RETENTION_QUERY)
@reads("admin", whole_tenant=True)
def query(view: View) -> Items[RetentionRule]:
    """List the retention rules, oldest first."""
    return Items(list(_standing(view).values()))


@serves(endpoints.RETENTION_RUN)
@task("admin", whole_tenant=True)
def run(ledger: Ledger, caller: Caller, request: RetentionRequest) -> Reply[RetentionRun]:
    """Apply the retention rules now or, with `dry_run`, count what they would erase."""
    if request.rule is not None and not request.dry_run:
        raise ValidationError("is only for a dry run", field="rule")
    # Each step is a write of its own, and repeating a run does no harm.
    caller = replace(caller, idempotency_key=None)
    result = apply(ledger, caller, dry_run=request.dry_run, only=request.rule, most=_CALL_RECORDS)
    with ledger.view(caller) as view:
        return Reply(result, view.position)


def apply(
    ledger: Ledger,
    caller: Caller,
    *,
    dry_run: bool,
    only: Retention | None = None,
    most: float = inf,
) -> RetentionRun:
    """It stops after the step that brings the erased records to `most`. A dry run counts all."""
    seen: set[int] = set()
    items, more = [], False
    for terms in [only] if only else _terms(ledger, caller):
        kinds, held = Counter[str](), set[str]()
        for selection in () if more else _steps(ledger, caller, terms, dry_run=dry_run):
            new = [one for one in selection.taken if one.record.position not in seen]
            seen.update(one.record.position for one in new)
            kinds.update(one.table.kind for one in new)
            held.update(one for kept in selection.held for one in kept.ids)
            if more := len(seen) >= most and not dry_run:
                break
        counts = kinds.total(), dict(kinds), len(held)
        items.append(Expiry(terms.kind, terms.days, terms.with_derived, *counts))
    return RetentionRun(items, more, scrub_pending=not (dry_run or erasure.scrub(ledger)))


def expire_all(ledger: Ledger) -> Iterator[object]:
    """The job. It leaves the database's files to the job that scrubs them."""
    with ledger.database.read() as connection:
        heads = tenants.every(connection)
    for head in heads:
        caller = ledger.local(head.name)
        for terms in _terms(ledger, caller):
            yield from _steps(ledger, caller, terms, dry_run=False)


def _standing(view: View) -> dict[str, RetentionRule]:
    return {rule.kind: rule for rule in reversed(view.rows(RULES).where(removed=0).all())}


def _terms(ledger: Ledger, caller: Caller) -> list[Retention]:
    return [rules.terms_of(rule) for rule in ledger.run(caller, query).value.items]


def _tables(ledger: Ledger, kind: RetainedKind) -> Iterator[RecordTable[Any]]:
    for capability in ledger.capabilities:
        yield from capability.retained.get(kind, ())


def _steps(
    ledger: Ledger, caller: Caller, terms: Retention, *, dry_run: bool
) -> Iterator[ErasureSet]:
    """Oldest first. A step that has nothing to erase takes no lock."""
    with ledger.view(caller) as view:
        end = view.last_position_at(rules.expired_by(terms, view.now)) + 1
    cover = None
    for table in _tables(ledger, terms.kind):
        start, place = 0, table.c.record
        while True:
            with ledger.view(caller) as view:
                old = view.rows(table).between("record", start, end)
                if terms.kind == "turn" and table is BELIEFS:
                    # The others stay, and every run would read them all again.
                    old = old.where(predicate=SESSION_ITEM)
                if not (rows := old.values(place, order_by=(place,), limit=_STEP_RECORDS)):
                    break
                cover = cover.in_view(view) if cover else Cover(view)
                step = _Step(terms, table, [record for (record,) in rows], cover)
                selection = _select(view, step)
            if selection.taken and not dry_run:
                selection = ledger.run(caller, _expire, Findings(step)).value
            start = step.records[-1] + 1
            yield selection


def _select(view: View, step: _Step) -> ErasureSet:
    terms, table, records, cover = step
    seeds = [Found(table, one) for one in view.rows(table).at(records) if rules.applies(terms, one)]
    if not seeds:
        return ErasureSet([], [], [], [])
    # A later run finds what a hold has kept, if the rule still stands then.
    return spread(view, seeds, with_derived=terms.with_derived, cover=cover)._replace(spared=[])


@writes("retention._expire", role="admin", whole_tenant=True, alone=True)
def _expire(write: Write, step: Findings[_Step]) -> ErasureSet:
    """It selects again under the lock, since a hold may have come, or the rule have gone."""
    view, terms = write.view(), step.value.terms
    if terms not in map(rules.terms_of, _standing(view).values()):
        return ErasureSet([], [], [], [])
    selection = _select(view, step.value)
    reference = f"retention: {terms.kind} after {terms.days} days"
    erasure.carry_out(write, selection, reference, with_derived=terms.with_derived)
    return selection
