"""Read the history of records from the log, newest first."""

from collections.abc import Iterable, Sequence

from ledger.domain.core.events import Entry
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.store.db.sizes import PAGE_BYTES, events_within
from ledger.store.log import log
from ledger.store.models.presenting import present_body
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire.codec import decode, encode
from ledger.wire.common import Json, Page, Record
from ledger.wire.log import EventLine, HistoryLine


def history_of(
    view: View, records: Sequence[int], cursor: str | None, limit: int
) -> Page[HistoryLine]:
    """The events of records that the view sees, newest first."""
    last = last_before(view, cursor)
    positions = log.positions_of(view.connection, view.head.tenant_id, records)
    return page_of(view, [one for one in reversed(positions) if one <= last], limit)


def last_before(view: View, cursor: str | None) -> int:
    return min(view.position, read_cursor(cursor)[0] - 1) if cursor else view.position


def page_of(view: View, positions: Sequence[int], limit: int) -> Page[HistoryLine]:
    """The positions are newest first. One beyond the limit shows that there are more."""
    connection, tenant_id = view.connection, view.head.tenant_id
    shown = events_within(connection, tenant_id, positions[:limit], PAGE_BYTES)
    lines = [event.line() for event in reversed(log.at(connection, tenant_id, shown))]
    return Page(
        [
            HistoryLine(
                e.position, e.record, e.type, e.version, e.recorded_at, e.body_hash, _seen(view, e)
            )
            for e in lines
        ],
        write_cursor(shown[-1]) if len(positions) > len(shown) else None,
    )


def _seen(view: View, line: EventLine) -> str | None:
    """The body, less the references that this reader cannot see."""
    if line.body is None or view.scope == WHOLE_TENANT:
        return line.body
    table = view.catalog.table_of_type[line.type]
    return encode(present_body(view, table, decode(dict[str, Json], line.body))).decode()


def events_of(view: View, records: Iterable[Record]) -> Iterable[Entry]:
    """Every event of these records, oldest first."""
    if not (firsts := [record.position for record in records]):
        return []
    connection, tenant_id = view.connection, view.head.tenant_id
    positions = log.positions_of(connection, tenant_id, firsts)
    return view.catalog.entries(log.at(connection, tenant_id, positions))
