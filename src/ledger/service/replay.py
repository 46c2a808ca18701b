"""Fold the log from its start, apart from the live read models, and show the state."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from ledger.domain.scope import USER_PREFIX, WHOLE_TENANT
from ledger.projections import beliefs
from ledger.projections.catalog import CATALOG
from ledger.projections.signals import SIGNALS
from ledger.service import calibration, signals
from ledger.service.callers import Caller
from ledger.service.ledger import Ledger
from ledger.settings import Settings
from ledger.store import log, scratch
from ledger.store.log import Stored
from ledger.store.records import RecordTable
from ledger.store.view import View
from ledger.wire.calibration import Calibration, CalibrationQuery
from ledger.wire.common import Record
from ledger.wire.time import Time

Moment = int | Time | None
"""A position, a time, or now."""


class State(Struct):
    """`records` is by kind. Of beliefs, it has those that hold."""

    tenant: str
    position: int
    time: Time
    records: dict[str, list[Record]]
    calibration: Calibration


def replay(
    ledger: Ledger, caller: Caller, to: Moment, subject: str | None, valid_at: Time | None = None
) -> State:
    with ledger.view(caller) as live:
        end = at(live, to, "to")
        stored = log.stream(live.connection, live.head.tenant_id, 0, end.position)
        with folded(ledger.settings, live.head.name, stored, end.now) as view:
            return state_of(view, subject, valid_at)


@contextmanager
def folded(settings: Settings, tenant: str, stored: Iterable[Stored], now: Time) -> Iterator[View]:
    """A view on which any use case that reads can run."""
    projections = [one for one in CATALOG.projections.values() if one.inline]
    with scratch.folded(CATALOG, projections, tenant, stored) as (connection, head):
        yield View(connection, CATALOG, settings, head, WHOLE_TENANT, head.position, now)


def at(view: View, moment: Moment, field: str) -> View:
    if moment is None:
        return view
    return view.at_position(moment, field) if isinstance(moment, int) else view.at_time(moment)


def state_of(view: View, subject: str | None, valid_at: Time | None) -> State:
    return State(
        view.head.name,
        view.position,
        view.now,
        {one.table.name: _records(view, one, subject, valid_at) for one in view.catalog.tables},
        calibration.measure.function(view, CalibrationQuery()),
    )


def _records(
    view: View, table: RecordTable[Any], subject: str | None, valid_at: Time | None
) -> list[Record]:
    selections: list[dict[str, str]] = [{}]
    if subject is not None:
        selections = [{column: subject} for column in table.subjects]
        if table is SIGNALS and subject.startswith(USER_PREFIX):
            selections.append({"user_id": subject.removeprefix(USER_PREFIX)})
    found: dict[int, Any] = {}
    for selection in selections:
        rows = beliefs.holding(view, valid_at) if table is beliefs.BELIEFS else view.rows(table)
        found |= {record.position: record for record in rows.where(**selection).all()}
    records = [found[position] for position in sorted(found, reverse=True)]
    return [signals.present(view, one) for one in records] if table is SIGNALS else records
