"""A thread's turns in order. An edited one stands where its first version did."""

from dataclasses import replace

import sqlalchemy as sa

from ledger.domain.core.lineage import corrected_id, was_corrected_to
from ledger.domain.core.scope import WHOLE_TENANT
from ledger.projections.memories.memories import MEMORIES, active
from ledger.store.db.sql import INTEGER
from ledger.store.models.rows import read_cursor, write_cursor
from ledger.store.models.view import View
from ledger.wire.common import Page
from ledger.wire.conversations import ThreadQuery
from ledger.wire.memories import Memory

_ENOUGH_OWNERS = 4
"""Two users, beside the two ways to have none: private and common."""
_c = MEMORIES.c
_STANDS, _RECORD = (sa.bindparam(one, type_=INTEGER) for one in ("stands", "after"))
_LATER_ORIGINAL = sa.and_(_c.edited_in.is_(None), _c.record > _STANDS)
_LATER_EDIT = sa.and_(
    _c.first_position >= _STANDS, sa.or_(_c.first_position > _STANDS, _c.record > _RECORD)
)


def page(view: View, query: ThreadQuery) -> Page[Memory]:
    """Originals and edits each have an index in their order, and a page is merged from the two."""
    stands, after = read_cursor(query.cursor) if query.cursor else (0, 0)
    limit, order = query.limit, (_c.first_position, _c.record)
    originals = active(view).where(user_id=query.user_id, thread=query.thread)
    originals.filter(_LATER_ORIGINAL, stands=stands)
    edits = active(view).where(user_id=query.user_id, edited_in=query.thread)
    edits.filter(_LATER_EDIT, stands=stands, after=after)
    found = edits.values(*order, _c.state, order_by=order, limit=limit + 1)
    rows = originals.values(_c.record, _c.state, order_by=(_c.record,), limit=limit + 1)
    found = sorted([*found, *((record, record, state) for record, state in rows)])
    following = write_cursor(*found[limit - 1][:2]) if len(found) > limit else None
    return Page([MEMORIES.decode(state) for *_order, state in found[:limit]], following)


def has_several_users(view: View, thread: str) -> bool:
    rows = replace(view, scope=WHOLE_TENANT).rows(MEMORIES).where(thread=thread)
    owners = rows.values(_c.user_id, group_by=(_c.user_id,), limit=_ENOUGH_OWNERS)
    return len([user_id for (user_id,) in owners if user_id]) > 1


def versions(view: View, turn: Memory) -> list[Memory]:
    """A turn or another memory, and what it was before it was corrected or edited."""
    found = [turn]
    while name := corrected_id(found[-1].metadata):
        old = view.find(MEMORIES, name)
        if old is None or not was_corrected_to(old, found[-1]):
            break
        found.append(old)
    return found + _before_edits(view, found[-1])


def _before_edits(view: View, turn: Memory) -> list[Memory]:
    if turn.first_position is None:
        return []
    edits = view.rows(MEMORIES).where(edited_in=turn.thread, first_position=turn.first_position)
    found = [*view.rows(MEMORIES).at([turn.first_position]), *edits.all()]
    return [version for version in found if version.recorded_at < turn.recorded_at]
