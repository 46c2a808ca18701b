"""Fold the log from its start, apart from the live read models, and show the state."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import IO, Any, Literal

from msgspec import Struct

from ledger.audit.verify import Export, verify
from ledger.domain.core.scope import USER_PREFIX, WHOLE_TENANT
from ledger.service.audit.export_import import stored_of
from ledger.service.core.changes import changed_fields
from ledger.service.decisions import calibration
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger, wall_clock
from ledger.settings import Settings
from ledger.store.db.database import Connection
from ledger.store.log import log
from ledger.store.log.log import Stored
from ledger.store.log.tenants import Head
from ledger.store.models import scratch
from ledger.store.models.presenting import present
from ledger.store.models.projection import Catalog
from ledger.store.models.records import RecordTable
from ledger.store.models.view import View
from ledger.wire.calibration import Calibration, CalibrationQuery
from ledger.wire.common import Record
from ledger.wire.errors import ValidationError
from ledger.wire.time import Time

Moment = int | Time | None
"""A position, a time, or now."""


class ReplayedState(Struct):
    """The read models as they stood at one position.

    `records` is by kind. Of what is valid for a time, it has that which holds.
    """

    tenant: str
    position: int
    time: Time
    records: dict[str, list[Record]]
    calibration: Calibration


class Point(Struct):
    position: int
    time: Time


class Change(Struct):
    """How one record differs between two positions.

    `before` is null if the record did not exist yet. `fields` are those that differ.
    """

    kind: str
    id: str
    change: Literal["added", "changed", "removed"]
    fields: list[str]
    before: Record | None
    after: Record


class Difference(Struct, rename={"start": "from", "end": "to"}):
    tenant: str
    start: Point
    end: Point
    changes: list[Change]


@contextmanager
def of_log(ledger: Ledger, caller: Caller, to: Moment) -> Iterator[View]:
    """A view on which any use case that reads can run."""
    with ledger.view(caller) as live:
        end = _at(live, to, "to")
        stored = log.stream(live.connection, live.head.tenant_id, 0, end.position)
        with _fold(ledger.catalog, live.head.name, stored) as (connection, head):
            yield View(
                connection,
                ledger.catalog,
                ledger.settings,
                head,
                WHOLE_TENANT,
                head.position,
                end.now,
            )


@contextmanager
def of_export(settings: Settings, catalog: Catalog, file: IO[bytes], to: Moment) -> Iterator[View]:
    """As `of_log`, with no database. The file is verified first, against its own key."""
    verify(file)
    export = Export(file)
    stored = (event for lines in export.events() for event in stored_of(lines))
    with ExitStack() as stack:
        try:
            connection, head = stack.enter_context(_fold(catalog, export.head.tenant, stored))
        except LookupError as error:
            raise ValidationError(str(error)) from None
        head = head._replace(position=export.checkpoint.size)
        now = Time.from_micros(max(wall_clock(), head.recorded_at))
        view = scratch.Excerpt(
            connection, catalog, settings, head, WHOLE_TENANT, head.position, now
        )
        yield _at(view, to, "to")


def state_of(view: View, subject: str | None, valid_at: Time | None) -> ReplayedState:
    records = {
        table.table.name: [
            present(view, table, one) for one in _standing(view, table, subject, valid_at).values()
        ]
        for table in view.catalog.tables
    }
    scores = calibration.measure.function(view, CalibrationQuery())
    return ReplayedState(view.head.name, view.position, view.now, records, scores)


def difference(end: View, since: Moment, subject: str | None, valid_at: Time | None) -> Difference:
    """What turns the state at `since` into the view's, in the order of the records."""
    if since > end.position if isinstance(since, int) else since and since > end.now:
        raise ValidationError(f"is after the end, position {end.position}", field="from")
    start = _at(end, since, "from")
    changes = [
        change
        for table in end.catalog.tables
        for change in _changes(start, end, table, subject, valid_at)
    ]
    changes.sort(key=lambda change: change.after.position)
    return Difference(
        end.head.name, Point(start.position, start.now), Point(end.position, end.now), changes
    )


def _fold(
    catalog: Catalog, tenant: str, stored: Iterable[Stored]
) -> AbstractContextManager[tuple[Connection, Head]]:
    projections = [one for one in catalog.projections.values() if one.inline or one.records]
    return scratch.folded(catalog, projections, tenant, stored)


def _at(view: View, moment: Moment, field: str) -> View:
    if moment is None:
        return view
    return view.at_position(moment, field) if isinstance(moment, int) else view.at_time(moment)


def _changes(
    start: View, end: View, table: RecordTable[Any], subject: str | None, valid_at: Time | None
) -> Iterator[Change]:
    old, new = (_standing(view, table, subject, valid_at) for view in (start, end))
    for position, either in (old | new).items():
        before = old.get(position) or start.find(table, either.id)
        after = new.get(position) or end.get(table, either.id)
        fields = [] if before is None else changed_fields(before, after)
        stays = position in old and position in new
        if fields or not stays:
            yield Change(
                table.kind,
                after.id,
                "changed" if stays else "added" if position in new else "removed",
                fields,
                before and present(start, table, before),
                present(end, table, after),
            )


def _standing(
    view: View, table: RecordTable[Any], subject: str | None, valid_at: Time | None
) -> dict[int, Record]:
    """By position, newest first."""
    selections: list[dict[str, str]] = [{}]
    if subject is not None:
        selections = [{column: subject} for column in table.subjects]
        if table.about_user and subject.startswith(USER_PREFIX):
            selections.append({"user_id": subject.removeprefix(USER_PREFIX)})
    found: dict[int, Record] = {}
    for selection in selections:
        rows = view.rows(table).where(**selection)
        if {"valid_from", "valid_to"} <= {*table.searchable}:
            after = (valid_at or view.now).micros + 1
            rows.between("valid_from", None, after).between("valid_to", after, None)
        found |= {record.position: record for record in rows.all()}
    return {position: found[position] for position in sorted(found, reverse=True)}
