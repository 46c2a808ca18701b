"""Current beliefs, with every earlier version."""

from collections.abc import Iterable, Sequence
from functools import cache

import sqlalchemy as sa
from msgspec.structs import replace

from ledger.domain.beliefs import belief_events
from ledger.domain.beliefs.beliefs import is_tenant_knowledge, is_void
from ledger.domain.beliefs.items import SESSION_ITEM
from ledger.domain.core.validity import ALWAYS, FOREVER, end_of, start_of
from ledger.domain.ids import position_in
from ledger.domain.knowledge import hash_of
from ledger.domain.slot_keys import hash_key, slot_key, span_key_of, value_key
from ledger.projections.beliefs.contests import SlotLookups, with_contests
from ledger.projections.beliefs.doubts import with_doubts
from ledger.projections.intake.intake import INTAKE
from ledger.store.db.sql import INTEGER, TEXT, Condition
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, Reader, RecordTable, Reference
from ledger.store.models.rows import SCOPE_AGENT, Rows, version_filter
from ledger.store.models.unit_of_work import Lookup
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.time import Time

SEMANTIC, PROBLEM, PUBLIC = 1, 2, 4
"""The bits of `ko_traits`. It is null, and so in no index, for all but knowledge objects."""


def _ko_traits(belief: Belief) -> int | None:
    if (mark := belief.knowledge) is None:
        return None
    return (
        SEMANTIC * (mark.memory_type == "semantic")
        + PROBLEM * (mark.ko_type == "problem")
        + PUBLIC * (belief.visibility == "public")
    )


def _ko_key(belief: Belief) -> int | None:
    return None if belief.knowledge is None else hash_key(hash_of(belief))


def _slot_key_of(belief: Belief) -> int:
    return slot_key(belief.user_id, belief.project, belief.predicate)


def _span_key(belief: Belief) -> int | None:
    if belief.valid_to is None or is_void(belief):
        return None
    start, end = start_of(belief.valid_from), belief.valid_to.micros
    return span_key_of(_slot_key_of(belief), belief.agent_id, start, end)


def _hides_slot(belief: Belief) -> int | None:
    hides = belief.agent_id is not None and belief.cardinality == "one"
    return _slot_key_of(belief) if hides else None


def with_quotes(reader: Reader, beliefs: Sequence[Belief]) -> list[Belief]:
    """A quote is kept with its proposal, so that it can be erased while the belief stays.

    It is shown only while the belief is derived from its turns. Forgetting a turn ends that.
    """
    items = [position_in(one.proposal_id, "int") or 0 for one in beliefs if one.proposal_id]
    if not items:
        return list(beliefs)
    proposals = {item.id: item for item in reader.view().rows(INTAKE).at(items)}
    quoted = []
    for belief in beliefs:
        item = proposals.get(belief.proposal_id or "")
        if item is not None and set(item.derived_from) <= set(belief.derived_from):
            quoted.append(replace(belief, quote=item.quote))
        else:
            quoted.append(belief)
    return quoted


def _presented(reader: Reader, beliefs: Sequence[Belief]) -> list[Belief]:
    return with_quotes(reader, with_contests(reader, with_doubts(reader, beliefs), _SLOT_LOOKUPS))


BELIEFS = RecordTable(
    kind="belief",
    name="beliefs",
    state=Belief,
    prefix="bel",
    events=belief_events.EVENTS,
    evolve=belief_events.evolve,
    columns=[
        Column("subject", TEXT),
        Column("predicate", TEXT),
        Column("project", TEXT, optional=True),
        Column("slot_key", value=_slot_key_of),
        Column("value_key", value=lambda one: value_key(one.value)),
        Column("valid_from", value=lambda one: start_of(one.valid_from)),
        Column("valid_to", value=lambda one: ALWAYS if is_void(one) else end_of(one.valid_to)),
        Column("hides_slot", optional=True, value=_hides_slot),
        Column("pinned", value=lambda one: 1 if one.pinned else 0),
        Column("ko_traits", optional=True, value=_ko_traits),
        Column("span_key", optional=True, value=_span_key),
        Column("ko_key", optional=True, value=_ko_key),
    ],
    indexes={
        "subject": ("subject", "until", "slot_key", "valid_to", "value_key"),
        "knowledge": ("ko_traits", "until", "user_id"),
        "project": ("project", "record"),
        # Only an agent's `one` beliefs are in it, so looking for them scans no slot of many.
        "hiding": ("hides_slot", "subject", "until"),
        "span": ("span_key", "subject", "until", "valid_from"),
        "hash": ("ko_key", "user_id"),
        "named": ("subject", "predicate", "until", "valid_to"),
        "pinned": ("user_id", "until", "record"),
        "naming": ("user_id", "until"),
        "ending": ("user_id", "until", "since"),
    },
    only={
        "named": "ko_traits IS NOT NULL",
        "pinned": "pinned = 1",
        "naming": "project IS NOT NULL AND predicate IN ('name', 'role', 'display_name')",
        "ending": f"valid_to < {FOREVER} AND predicate <> '{SESSION_ITEM}'",
    },
    subjects=["subject"],
    references=[
        Reference("derived_from", "derives"),
        # Tenant knowledge may have replaced, or been replaced by, a private belief.
        Reference("restates", "quotes", kept_for="owner"),
        Reference("supersedes", kept_for="owner"),
        Reference("superseded_by", kept_for="owner"),
        Reference("proposal_id", kept_for="owner"),
    ],
    presenter=_presented,
    common=is_tenant_knowledge,
)
PROJECTION = Projection("beliefs", version=1, records=[BELIEFS])

ENDING_AFTER = Lookup(BELIEFS, "subject", "subject", "slot_key", at_least="valid_to", most=16)
ALL_ENDING_AFTER = Lookup(BELIEFS, "subject", "subject", "slot_key", at_least="valid_to")
_SLOT_LOOKUPS = SlotLookups(ENDING_AFTER, ALL_ENDING_AFTER)

_VALID_AT = sa.bindparam("valid_at", type_=INTEGER)


def holding(view: View, valid_at: Time | None = None) -> Rows[Belief]:
    """The beliefs that hold at a time in the world, by default the view's."""
    rows = view.rows(BELIEFS).filter(_HOLDS, valid_at=(valid_at or view.now).micros)
    return rows if view.scope.agent_id is None else rows.filter(_not_hidden(view.is_past))


def known_of(view: View, user_id: str) -> Rows[Belief]:
    """A user's beliefs that hold, less a session's items, which would crowd out the rest."""
    return holding(view).where(user_id=user_id).filter(_NOT_OF_A_SESSION)


def lately_ended(view: View, user_id: str, limit: int) -> list[Belief]:
    """A user's beliefs that are void or have ended, the last to change first."""
    rows = view.rows(BELIEFS).where(user_id=user_id).through("ending")
    return rows.between("valid_to", None, view.now.micros + 1).all(order="since", limit=limit)


def in_slots(
    view: View, user_id: str, subjects: Sequence[str], predicates: Iterable[str]
) -> list[Belief]:
    """What holds in these slots of a user's, outside any project. Newest first."""
    names = sorted(predicates)
    keys = [slot_key(user_id, None, name) for name in names]
    rows = known_of(view, user_id).among("subject", subjects).among("slot_key", keys)
    return [one for one in rows.all() if one.project is None and one.predicate in names]


def _holds(table: sa.FromClause) -> Condition:
    return sa.and_(table.c.valid_from <= _VALID_AT, table.c.valid_to > _VALID_AT)


_HOLDS = _holds(BELIEFS.table)
_NOT_OF_A_SESSION = BELIEFS.c.predicate != sa.literal_column(f"'{SESSION_ITEM}'")


@cache
def _not_hidden(past: bool) -> Condition:
    """In a `one` slot, an agent's own belief hides the shared one."""
    shared, own = BELIEFS.c, BELIEFS.table.alias("own")
    hidden = sa.exists().where(
        *BELIEFS.within("hiding", own),
        *version_filter(own, past=past),
        own.c.subject == shared.subject,
        own.c.hides_slot == shared.slot_key,
        sa.func.lower(sa.func.trim(own.c.predicate))
        == sa.func.lower(sa.func.trim(shared.predicate)),
        own.c.project.is_not_distinct_from(shared.project),
        own.c.agent_id == SCOPE_AGENT,
        sa.or_(
            own.c.user_id.is_not_distinct_from(shared.user_id),
            # Tenant knowledge is hidden by a private belief only from those who see that one.
            sa.and_(
                sa.func.coalesce(own.c.user_id, "") == sa.func.coalesce(shared.user_id, ""),
                sa.cast(sa.bindparam("scope_user"), sa.Text).is_(None),
            ),
        ),
        _holds(own),
    )
    return sa.or_(shared.agent_id.is_not(None), ~hidden)
