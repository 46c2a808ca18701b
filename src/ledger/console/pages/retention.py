"""Retention rules. One is set only from a preview of what it would erase."""

from typing import get_args

from ledger.console.visit import ROOT, PageResult, Redirect, Screen, Shown, Visit, url
from ledger.domain.core.inputs import from_values
from ledger.service.audit import retention
from ledger.service.browsing import records
from ledger.service.browsing.records import RecordsQuery
from ledger.service.review.retention import RuleChange, change_rule, holds_version
from ledger.wire.common import Id, Input, Text
from ledger.wire.errors import ConflictError
from ledger.wire.retention import (
    RetainedKind,
    Retention,
    RetentionPeriod,
    RetentionRequest,
    RetentionRule,
)


class Terms(Input, kw_only=True):
    kind: RetainedKind = "turn"
    days: int | None = None
    with_derived: bool = False


class Trial(Terms, kw_only=True):
    """The query of the retention page. `changed` is the rule that has just been set or removed."""

    changed: Id | None = None


class RetentionForm(Terms, kw_only=True):
    """The form that sets or removes a retention rule.

    `seen` is the kind's rule as it was shown. Without `days`, it is removed.
    """

    seen: Id | None = None
    seen_holds: Text | None = None


async def page(visit: Visit, given: Trial, refusal: str | None = None) -> Shown:
    rules, preview = await visit.ask(retention.query), None
    holds = await visit.ask(holds_version)
    if period := _period(given):
        rule = Retention(kind=given.kind, days=period.days, with_derived=period.with_derived)
        [preview] = (
            await visit.ask(retention.run, RetentionRequest(dry_run=True, rule=rule))
        ).items
    found = await visit.ask(records.find, RecordsQuery(ids=[*filter(None, [given.changed])]))
    return Shown(
        "retention.html",
        kinds=get_args(RetainedKind),
        rules={one.kind: one for one in rules.items},
        terms=given,
        preview=preview,
        holds=holds,
        changed=[one.record for one in found.values() if isinstance(one.record, RetentionRule)],
        refusal=refusal,
    )


async def submit(visit: Visit, form: RetentionForm) -> PageResult:
    change = RuleChange(
        kind=form.kind, seen=form.seen, seen_holds=form.seen_holds, period=_period(form)
    )
    try:
        rule = await visit.ask(change_rule, change)
    except ConflictError as error:
        again = Trial(kind=form.kind, days=form.days, with_derived=form.with_derived)
        return await page(visit, again, error.cause)
    return Redirect(url(f"{ROOT}/retention", changed=rule.id))


def _period(terms: Terms) -> RetentionPeriod | None:
    if terms.days is None:
        return None
    return from_values(RetentionPeriod, {"days": terms.days, "with_derived": terms.with_derived})


SCREENS = [
    Screen("GET", "/retention", page, Trial, typed=("days",)),
    Screen("POST", "/retention", submit, RetentionForm),
]
