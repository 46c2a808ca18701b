"""What was done to beliefs, memories and relationships, as the log has it."""

from collections.abc import Sequence

from msgspec import Struct

from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.beliefs.relationships import RELATIONSHIPS
from ledger.projections.memories.memories import MEMORIES
from ledger.store.log import log
from ledger.store.models.presenting import present
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.codec import decode
from ledger.wire.common import Record
from ledger.wire.memories import Memory
from ledger.wire.relationships import Relationship
from ledger.wire.time import Time


class ShownEvent(Struct, frozen=True):
    """One event, with its record as that command left it. `pinned` is given if it set that."""

    type: str
    record: Belief | Memory | Relationship
    successor: Belief | None
    reason: str | None
    pinned: bool | None


class _Body(Struct):
    id: str
    superseded_by: str | None = None
    reason: str | None = None
    pinned: bool | None = None


def made_at(view: View, time: Time) -> list[ShownEvent]:
    """By one command. Its events, and no others, share their time."""
    after = view.last_position_at(Time.from_micros(time.micros - 1))
    return _changes(view, range(after + 1, view.last_position_at(time) + 1))


def since(view: View, records: Sequence[Record], position: int, most: int) -> list[ShownEvent]:
    """The latest to these records."""
    every = log.positions_of(
        view.connection, view.head.tenant_id, [one.position for one in records]
    )
    return _changes(view, [one for one in every if one > position][-most:])


def _changes(view: View, positions: Sequence[int]) -> list[ShownEvent]:
    changes = []
    for event in log.at(view.connection, view.head.tenant_id, positions) if positions else ():
        table = view.catalog.table_of_type.get(event.type)
        if event.body is None or table is None or table not in (BELIEFS, MEMORIES, RELATIONSHIPS):
            continue
        body, then = decode(_Body, event.body), view.at_position(event.position)
        if (record := then.find(table, body.id)) is not None:
            successor = then.find(BELIEFS, body.superseded_by or "")
            shown = present(then, table, record)
            changes.append(ShownEvent(event.type, shown, successor, body.reason, body.pinned))
    return changes
