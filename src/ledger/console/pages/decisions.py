"""Decisions, what each rested on, and calibration."""

from typing import Literal

from msgspec.structs import asdict

from ledger.console.visit import Nothing, Paging, Screen, Shown, Visit
from ledger.domain.core.validity import end_meant
from ledger.service.browsing import decisions, subjects
from ledger.service.browsing.decisions import AccuracyTarget, PolicyQuery
from ledger.service.decisions.decisions import get, query
from ledger.wire.common import Fraction, Id, Name, Past
from ledger.wire.decisions import DecisionFilter, DecisionQuery
from ledger.wire.reflex import ReflexQuery
from ledger.wire.time import Time

_TYPED = (
    *("question", "policy", "subject", "user", "min_confidence", "max_confidence", "evidence"),
    *("first_day", "last_day"),
)


class DecisionFilters(Paging, kw_only=True):
    question: Name | None = None
    policy: Name | None = None
    subject: Name | None = None
    user: Name | None = None
    verdict: Literal["correct", "wrong", "unresolved"] | None = None
    min_confidence: Fraction | None = None
    max_confidence: Fraction | None = None
    automated: bool | None = None
    evidence: Id | None = None
    first_day: Time | None = None
    last_day: Time | None = None

    def at(self, as_of: Time | None) -> DecisionFilter:
        return DecisionFilter(
            as_of=as_of,
            question=self.question,
            policy=self.policy,
            subject=self.subject,
            user_id=self.user,
            verdict=self.verdict,
            min_confidence=self.min_confidence,
            max_confidence=self.max_confidence,
            automated=self.automated,
            evidence=self.evidence,
            from_=self.first_day,
            to=end_meant(self.last_day),
        )


class Comparison(Paging, kw_only=True):
    question: Name | None = None
    policy: Name | None = None
    target: AccuracyTarget = ReflexQuery().target


async def listing(visit: Visit, given: DecisionFilters) -> Shown:
    chosen = given.at(visit.as_of)
    page = await visit.ask(query, DecisionQuery(**asdict(chosen), cursor=given.cursor, limit=50))
    return Shown("decisions.html", span=await visit.ask(subjects.span), chosen=chosen, page=page)


async def decision(visit: Visit, decision_id: str, _given: Nothing) -> Shown:
    today, span = await visit.ask(get, decision_id, Past()), await visit.ask(subjects.span)
    if visit.as_of is not None and visit.as_of < today.recorded_at:
        return Shown("not_yet.html", span=span, kind="decision", record=today)
    case = await visit.ask(decisions.then_and_now, decision_id, Past(as_of=visit.as_of))
    return Shown("decision.html", span=span, case=case)


async def calibration(visit: Visit, given: Comparison) -> Shown:
    asked = PolicyQuery(as_of=visit.as_of, **asdict(given))
    return Shown(
        "calibration.html",
        span=await visit.ask(subjects.span),
        target=given.target,
        policies=await visit.ask(decisions.policies, asked),
    )


SCREENS = [
    Screen("GET", "/decisions", listing, DecisionFilters, travels=True, typed=_TYPED),
    Screen("GET", "/decisions/{id:str}", decision, travels=True),
    Screen(
        "GET", "/calibration", calibration, Comparison, travels=True, typed=("policy", "target")
    ),
]
