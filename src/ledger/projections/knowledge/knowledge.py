"""Queries for the beliefs that are knowledge objects. They have no table of their own."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from ledger.domain.core.scope import WHOLE_TENANT
from ledger.domain.ids import position_in
from ledger.domain.slot_keys import hash_key
from ledger.projections.beliefs.beliefs import BELIEFS, PROBLEM, PUBLIC, SEMANTIC, holding
from ledger.projections.knowledge import shares
from ledger.store.db.sql import TEXT, number
from ledger.store.models.records import COMMON
from ledger.store.models.rows import Rows
from ledger.store.models.unit_of_work import Lookup
from ledger.store.models.view import View
from ledger.wire.beliefs import Belief
from ledger.wire.knowledge import Access, KnowledgeStats

BY_NAME = Lookup(BELIEFS, "named", "subject", "predicate", at_least="valid_to")

_c = BELIEFS.c
_EVERY_TRAIT = SEMANTIC | PROBLEM | PUBLIC
_COUNT = sa.func.count()
_NEWEST = (_c.record.desc(),)

IS_NOT_PUBLIC = _c.ko_traits.bitwise_and(number(PUBLIC)) == number(0)
IS_NO_OBJECT = _c.ko_traits.is_(None)
HAS_A_USER = _c.user_id != COMMON
IS_DECISION = sa.func.substr(_c.predicate, number(1), number(7)) == "decided"
IS_EPISODIC = _c.ko_traits.bitwise_and(number(SEMANTIC)) == number(0)
_OF_ANOTHER = _c.user_id != sa.bindparam("reader", type_=TEXT)


def own(view: View, trait: int = 0) -> Rows[Belief]:
    """The objects of the view's user; without one, of every user."""
    return _objects(view, trait).where(user_id=view.scope.user_id)


def named(objects: Rows[Belief], subject: str, predicate: str) -> list[Belief]:
    return objects.through("named").where(subject=subject, predicate=predicate).all()


def own_among(view: View, references: Sequence[str]) -> list[Belief]:
    """Those of `own` that have one of these ids or hashes, and perhaps more. Newest first."""
    records = [position_in(one, BELIEFS.prefix or "") for one in references]
    hashed = holding(view).among("ko_key", sorted(set(map(hash_key, references))))
    found = hashed.where(user_id=view.scope.user_id).all()
    found += own(view).at([record for record in records if record is not None])
    return sorted(found, key=lambda one: -one.position)


def of_others(view: View) -> dict[Access, Rows[Belief]]:
    """All that a user reads beyond their scope: what was shared with them, and what is public."""
    reader = view.scope.user_id
    if reader is None:
        return {}
    tenant = replace(view, scope=WHOLE_TENANT)
    ids = [share.ko_id for share in shares.in_force(tenant, reader).all()]
    records = [position_in(one, BELIEFS.prefix or "") for one in ids]
    return {
        "shared": _objects(tenant).among("record", records),
        "public": _objects(tenant, PUBLIC).filter(_OF_ANOTHER, reader=reader),
    }


def searched(view: View) -> list[Rows[Belief]]:
    """The user's objects and all public ones, whether or not they hold."""
    tenant = replace(view, scope=WHOLE_TENANT)
    return [
        view.rows(BELIEFS).among("ko_traits", _having(0)).where(user_id=view.scope.user_id),
        tenant.rows(BELIEFS).among("ko_traits", _having(PUBLIC)),
    ]


def record_at(rows: Rows[Belief], offset: int) -> int | None:
    """The position of the object that has this many newer ones before it."""
    found = rows.values(_c.record, order_by=_NEWEST, limit=offset + 1)
    return found[offset][0] if len(found) > offset else None


def stats(view: View) -> KnowledgeStats:
    groups = (_c.project, _c.pinned, _c.ko_traits)
    total = KnowledgeStats(0, 0, 0, {})
    for project, pinned, traits, count in own(view).values(*groups, _COUNT, group_by=groups):
        total.total += count
        total.pinned += count * pinned
        total.semantic += count * bool(traits & SEMANTIC)
        if project is not None:
            total.projects[project] = total.projects.get(project, 0) + count
    total.projects = dict(sorted(total.projects.items()))
    return total


def _objects(view: View, trait: int = 0) -> Rows[Belief]:
    return holding(view).among("ko_traits", _having(trait))


def _having(trait: int) -> list[int]:
    return [traits for traits in range(_EVERY_TRAIT + 1) if traits & trait == trait]
