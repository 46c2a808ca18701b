"""The decisions and outcomes of the calibration read model."""

from collections.abc import Sequence

import sqlalchemy as sa
from msgspec.structs import replace

from ledger.domain.core.scope import WHOLE_TENANT, Scope
from ledger.domain.core.values import millionths
from ledger.domain.decisions import decision_events as events
from ledger.domain.decisions.decisions import verdict_of
from ledger.store.db.sql import TEXT
from ledger.store.models.projection import in_target
from ledger.store.models.records import Column, R, Reader, RecordTable, Reference
from ledger.store.models.rows import Rows
from ledger.store.models.unit_of_work import Lookup
from ledger.store.models.view import View
from ledger.wire.decisions import Decision, DecisionFilter, Outcome, Selection, Verdict
from ledger.wire.time import micros_of


def _correct(decision: Decision, *, in_user_scope: bool) -> int | None:
    verdict = verdict_of(decision, in_user_scope=in_user_scope)
    return None if verdict is None else int(verdict.correct)


def _outcome_of(verdict: Verdict | None) -> str | None:
    return None if verdict is None else verdict.outcome_id


def _with_readers_verdict(reader: Reader, decisions: Sequence[Decision]) -> list[Decision]:
    is_user = reader.scope.user_id is not None and not reader.view().on_behalf
    return [replace(one, verdict=verdict_of(one, in_user_scope=is_user)) for one in decisions]


DECISIONS = RecordTable(
    kind="decision",
    name="decisions",
    state=Decision,
    prefix=None,
    events=[events.DecisionRecorded, events.DecisionResolved],
    evolve=events.evolve_decision,
    columns=[
        Column("id", TEXT),
        Column("question", TEXT),
        Column("policy", TEXT),
        Column("subject", TEXT, optional=True),
        Column("decided_at", value=lambda one: one.decided_at.micros),
        Column("confidence_millionths", value=lambda one: millionths(one.confidence)),
        Column("correct", optional=True, value=lambda one: _correct(one, in_user_scope=False)),
        Column(
            "correct_for_user", optional=True, value=lambda one: _correct(one, in_user_scope=True)
        ),
        Column("automated", optional=True, value=lambda one: int(one.automated)),
        Column("resolved_position", optional=True),
    ],
    indexes={
        "user": ("user_id", "decided_at", "record"),
        "id": ("id", "until"),
        "subject": ("subject", "decided_at"),
        "time": ("decided_at", "record"),
        "resolution": ("resolved_position",),
    },
    subjects=["subject"],
    references=[
        Reference("evidence", "cites"),
        Reference(
            "verdict", "quotes", linked=lambda one: _outcome_of(one.verdict), kept_for="everyone"
        ),
        Reference(
            "user_verdict",
            "quotes",
            linked=lambda one: _outcome_of(one.user_verdict),
            kept_for="everyone",
        ),
    ],
    presenter=_with_readers_verdict,
)
OUTCOMES = RecordTable(
    kind="outcome",
    name="outcomes",
    state=Outcome,
    prefix=None,
    events=[events.OutcomeRecorded, events.OutcomeMatched],
    evolve=events.evolve_outcome,
    columns=[
        Column("id", TEXT),
        Column("decision_id", TEXT),
        Column("question", TEXT, optional=True),
        Column("policy", TEXT, optional=True),
        Column("subject", TEXT, optional=True),
        Column("observed_at", value=lambda one: one.observed_at.micros),
    ],
    indexes={
        "user": ("user_id", "observed_at", "record"),
        "id": ("id", "until"),
        "decision": ("decision_id", "until"),
        "time": ("observed_at", "record"),
    },
    references=[
        Reference(
            "decision_id",
            "quotes",
            linked=lambda one: one.decision_id if one.matched else None,
            kept_for="everyone",
        ),
    ],
)

OF_DECISION = Lookup(OUTCOMES, "decision", "decision_id")

_UNRESOLVED = {name: DECISIONS.c[name].is_(None) for name in ("correct", "correct_for_user")}


def correct_column(scope: Scope) -> str:
    """It holds the verdict that counts in this scope."""
    return "correct" if scope.user_id is None else "correct_for_user"


def selected(rows: Rows[R], query: Selection, time: str) -> Rows[R]:
    rows.where(
        question=query.question, policy=query.policy, subject=query.subject, user_id=query.user_id
    )
    return rows.between(time, micros_of(query.from_), micros_of(query.to))


def matching(view: View, query: DecisionFilter) -> Rows[Decision]:
    rows, correct = selected(view.rows(DECISIONS), query, "decided_at"), correct_column(view.scope)
    if query.verdict == "unresolved":
        rows.filter(_UNRESOLVED[correct])
    elif query.verdict is not None:
        rows.where(**{correct: int(query.verdict == "correct")})
    if query.min_confidence is not None:
        rows.between("confidence_millionths", millionths(query.min_confidence), None)
    if query.max_confidence is not None:
        rows.between("confidence_millionths", None, millionths(query.max_confidence) + 1)
    if query.automated is not None:
        rows.where(automated=int(query.automated))
    if query.evidence is not None:
        rows.among("record", _citing(view, query.evidence))
    return rows


def _citing(view: View, record_id: str) -> list[int]:
    """A reader is not told what cites a record that they cannot see."""
    if view.scope != WHOLE_TENANT and not view.found_among([record_id]):
        return []
    links = DECISIONS.link_table
    assert links is not None
    citing = sa.select(links.c.record).where(
        in_target(links), links.c.target == sa.bindparam("id"), links.c.relation == "cites"
    )
    target = view.target(view.catalog.projection_of[DECISIONS])
    return [record for (record,) in target.run(citing, id=record_id)]
