"""Read the log forwards, whole or through a filter."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from ledger.domain.audit.erasure import LogErased
from ledger.domain.core.event_types import matching
from ledger.service.core import bookmarks
from ledger.service.engine.use_cases import reads, serves
from ledger.store.db.sizes import PIECE_BYTES, events_within
from ledger.store.log import log, outlines
from ledger.store.log.outlines import Outline
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.errors import ValidationError
from ledger.wire.log import EventPage, EventQuery

STRETCH_EVENTS = 5000
"""The most events that one piece looks through to find a user's."""
_RARE_ONE_IN = 100


@serves(endpoints.EVENTS, endpoints.EVENTS_STREAM)
@reads("auditor", whole_tenant=True)
def events(view: View, query: EventQuery) -> EventPage:
    """List the events after a position, oldest first.

    `types` is a list between commas, such as `belief.*,decision.recorded`. `user_id` keeps the
    events of the records that this user owns. No filter hides `log.erased`.

    Pass `read_to` as the next `after`.
    """
    page = read(view, query)
    while rest := rest_of(query, len(page.items), page.read_to, view.position):
        more = read(view, rest)
        page = EventPage(page.items + more.items, more.read_to)
    return page


def rest_of(query: EventQuery, given: int, read_to: int, head: int) -> EventQuery | None:
    """What is still to be read, when so many events have been given."""
    if given >= query.limit or read_to >= head:
        return None
    return replace(query, after=read_to, limit=query.limit - given)


def read(view: View, query: EventQuery) -> EventPage:
    """One piece of `events`. Its bytes are bounded, so it may be short or empty."""
    bookmark = bookmarks.checked(view, query.subscription) if query.subscription else 0
    if query.after > view.position:
        raise ValidationError(f"is past the head, {view.position}", field="after")
    connection, tenant_id = view.connection, view.head.tenant_id
    found, read_to = _positions(view, query)
    shown = events_within(connection, tenant_id, found[: query.limit], PIECE_BYTES) if found else []
    if len(shown) < len(found) or len(shown) == query.limit:
        read_to = shown[-1]
    if query.subscription and read_to > bookmark:
        bookmarks.move(view, query.subscription, read_to)
    stored = log.at(connection, tenant_id, shown) if shown else []
    return EventPage([event.line() for event in stored], read_to)


piece = reads("auditor", whole_tenant=True)(read)


def types_in(view: View, patterns: str | None) -> list[str]:
    """The types that a filter lets through."""
    chosen = matching((patterns or "*").split(","), view.catalog.types)
    return sorted({*chosen, LogErased.TYPE})


def _positions(view: View, query: EventQuery) -> tuple[list[int], int]:
    """At least the first `limit` matches, in order, and how far they were sought."""
    if query.types is None and query.user_id is None:
        last = min(query.after + query.limit, view.position)
        return list(range(query.after + 1, last + 1)), last
    types = types_in(view, query.types)
    if query.after == view.position:
        return [], view.position
    if query.user_id is not None:
        return _of_user(view, query, query.user_id, types)
    return _first(view, types, query.after, query.limit), view.position


def _of_user(
    view: View, query: EventQuery, user_id: str, types: list[str]
) -> tuple[list[int], int]:
    """The log does not say whose an event is, since that must be erasable. The read models do.

    So this starts from the user's records if they are few, or if their events turn out to be rare
    in the next stretch of the log. Otherwise it gives those in that stretch.
    """
    connection, tenant_id = view.connection, view.head.tenant_id
    most = min(STRETCH_EVENTS, view.position - query.after)
    records = _records_of(view, user_id, types, most + 1)
    if len(records) > most:
        following = _first(view, types, query.after, STRETCH_EVENTS)
        stretch = outlines.at(connection, tenant_id, following)
        owned = _owned_among(view, user_id, stretch)
        found = [e.position for e in stretch if e.record in owned or e.type == LogErased.TYPE]
        if len(stretch) < STRETCH_EVENTS:
            return found, view.position
        if len(found) >= min(query.limit, STRETCH_EVENTS / _RARE_ONE_IN):
            return found, stretch[-1].position
        records = _records_of(view, user_id, types, view.position)
    own = outlines.of_records(connection, tenant_id, records, query.after)
    erasures = _first(view, [LogErased.TYPE], query.after, query.limit)
    return sorted(erasures + [e.position for e in own if e.type in types]), view.position


def _first(view: View, types: list[str], after: int, most: int) -> list[int]:
    """The index costs a seek for each type, so it is not used if every next event is wanted."""
    connection, tenant_id = view.connection, view.head.tenant_id
    if view.position - after > most and types != view.catalog.types:
        return outlines.positions_of_types(connection, tenant_id, types, after, most)
    following = outlines.between(connection, tenant_id, after, after + most)
    return [event.position for event in following if event.type in types]


def _records_of(view: View, user_id: str, types: Collection[str], most: int) -> list[int]:
    """Up to `most` of the user's records that events of these types can be about."""
    records: list[int] = []
    for table in view.catalog.tables:
        if any(event.TYPE in types for event in table.events):
            owned = view.rows(table).where(user_id=user_id).through("user")
            rows = owned.values(table.c.record, limit=most - len(records))
            records += [record for (record,) in rows]
            if len(records) == most:
                break
    return records


def _owned_among(view: View, user_id: str, stretch: list[Outline]) -> set[int]:
    records = defaultdict(list)
    for event in stretch:
        if table := view.catalog.table_of_type.get(event.type):
            records[table].append(event.record)
    owned = set()
    for table, wanted in records.items():
        rows = view.rows(table).where(user_id=user_id).among("record", wanted).through("record")
        owned |= {record for (record,) in rows.values(table.c.record)}
    return owned
