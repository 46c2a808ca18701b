"""Intake items: one for each candidate that an agent submitted or a model proposed."""

import sqlalchemy as sa

from ledger.domain.intake import intake_events
from ledger.store.db.sql import TEXT, number
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable, Reference
from ledger.store.models.rows import Rows
from ledger.store.models.unit_of_work import Lookup
from ledger.store.models.view import View
from ledger.wire.intake import IntakeItem


def _open_against(item: IntakeItem) -> str | None:
    return item.belief_id if item.status == "conflict" and item.resolution is None else None


INTAKE = RecordTable(
    kind="intake item",
    name="intake_items",
    state=IntakeItem,
    prefix="int",
    events=intake_events.EVENTS,
    evolve=intake_events.evolve,
    columns=[
        Column("subject", TEXT),
        Column("correlation_id", TEXT),
        Column("status", TEXT),
        Column("reason", TEXT),
        Column("pending", optional=True, value=lambda item: 1 if item.pending else None),
        Column("resolved", value=lambda item: int(item.resolution is not None)),
        Column("open_against", TEXT, optional=True, value=_open_against),
    ],
    indexes={
        "user": ("user_id", "pending", "record"),
        "subject": ("subject", "record"),
        "correlation": ("correlation_id", "record"),
        "pending": ("pending", "until", "agent_id"),
        "against": ("open_against", "until"),
        "newest": ("user_id", "record"),
        "open": ("subject", "until", "record"),
    },
    only={"open": "status = 'conflict' AND resolved = 0"},
    subjects=["subject"],
    references=[
        Reference("belief_id", "quotes"),
        Reference("resulting_belief_id", "quotes"),
        Reference("derived_from", "derives"),
    ],
)
PROJECTION = Projection("intake", version=1, records=[INTAKE])

OPEN_AGAINST = Lookup(INTAKE, "against", "open_against")
OPEN_ABOUT = Lookup(INTAKE, "open", "subject")

_c = INTAKE.c
_PENDING = _c.pending == number(1)
_COUNTS = (sa.func.count(), sa.func.count(_c.pending), sa.func.sum(_c.resolved))


def pending(view: View, user_id: str | None) -> Rows[IntakeItem]:
    """One user's come by that user's index, so that they cost nothing for other users' items."""
    rows = view.rows(INTAKE)
    if user_id := user_id or view.scope.user_id:
        return rows.where(user_id=user_id).filter(_PENDING)
    return rows.where(pending=1)


def counts(rows: Rows[IntakeItem]) -> dict[str, tuple[int, int, int]]:
    """By status: how many items there are, how many are pending and how many resolved."""
    found = rows.values(_c.status, *_COUNTS, group_by=(_c.status,))
    return {status: (total, waiting, int(resolved)) for status, total, waiting, resolved in found}
