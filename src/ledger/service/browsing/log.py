"""Search the log backwards. Text has no index, so one search covers one stretch."""

from collections.abc import Iterator

from msgspec import Struct

from ledger.domain.core.scope import Owner
from ledger.service.engine.use_cases import reads
from ledger.store.log import log
from ledger.store.log.log import Stored
from ledger.store.models.view import View
from ledger.wire.codec import decode, encode
from ledger.wire.common import Id, Input, Limit, Name, Position
from ledger.wire.log import EventLine

STRETCH_EVENTS = 20_000
_STEP_EVENTS = 500


class LogSearch(Input, kw_only=True):
    """A search of the log.

    `user` is the owner, and `text` is sought in the body. `upto` is by default the head.
    """

    type: Name | None = None
    user: Name | None = None
    record: Id | None = None
    text: Name | None = None
    upto: Position | None = None
    limit: Limit = 50


class Matches(Struct, frozen=True):
    """Newest first. The positions up to `unsearched` are still to be searched."""

    events: list[EventLine]
    unsearched: int


class _Owned(Struct):
    owner: Owner


@reads("auditor", whole_tenant=True)
def types(view: View) -> list[str]:
    """List the types of event that this release knows."""
    return view.catalog.types


@reads("auditor", whole_tenant=True)
def search(view: View, query: LogSearch) -> Matches:
    """List the newest events that pass every filter."""
    upto = view.position if query.upto is None else min(query.upto, view.position)
    found: list[EventLine] = []
    unsearched = 0
    for stored, rest in _steps(view, query, upto):
        for event in reversed(stored):
            if _passes(event, query):
                if len(found) == query.limit:
                    return Matches(found, event.position)
                found.append(event.line())
        unsearched = rest
    return Matches(found, unsearched)


def _steps(view: View, query: LogSearch, upto: int) -> Iterator[tuple[list[Stored], int]]:
    """Events to look through, and the position at which that leaves off."""
    connection, tenant_id = view.connection, view.head.tenant_id
    if query.record is None:
        for end in range(upto, max(upto - STRETCH_EVENTS, 0), -_STEP_EVENTS):
            after = max(end - _STEP_EVENTS, 0)
            yield log.between(connection, tenant_id, after, end), after
    elif found := view.find_any(query.record):
        every = log.positions_of(connection, tenant_id, [found[1].position])
        positions = [position for position in every if position <= upto]
        for end in range(len(positions), max(len(positions) - STRETCH_EVENTS, 0), -_STEP_EVENTS):
            start = max(end - _STEP_EVENTS, 0)
            rest = positions[start - 1] if start else 0
            yield log.at(connection, tenant_id, positions[start:end]), rest


def _passes(event: Stored, query: LogSearch) -> bool:
    if query.type not in (None, event.type):
        return False
    if event.body is None:
        return query.user is None and query.text is None
    if query.user is not None and decode(_Owned, event.body).owner.user_id != query.user:
        return False
    if query.text is None:
        return True
    as_in_json = encode(query.text)[1:-1].decode()
    return as_in_json.casefold() in event.body.decode().casefold()
