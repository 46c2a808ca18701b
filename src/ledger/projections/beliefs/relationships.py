"""Relationships, found from either end."""

import sqlalchemy as sa

from ledger.domain.beliefs import relationships
from ledger.domain.core.scope import USER_PREFIX
from ledger.domain.core.validity import ALWAYS, end_of, start_of
from ledger.domain.people.people import PEOPLE
from ledger.store.db.sql import INTEGER, TEXT
from ledger.store.models.projection import Projection
from ledger.store.models.records import Column, RecordTable
from ledger.store.models.rows import Rows
from ledger.store.models.unit_of_work import Lookup
from ledger.store.models.view import View
from ledger.wire.relationships import Relationship
from ledger.wire.time import Time


def _valid_to(edge: Relationship) -> int:
    return ALWAYS if edge.status == "retracted" else end_of(edge.valid_to)


RELATIONSHIPS = RecordTable(
    kind="relationship",
    name="relationships",
    state=Relationship,
    prefix="rel",
    events=relationships.EVENTS,
    evolve=relationships.evolve,
    columns=[
        Column("from_subject", TEXT),
        Column("to_subject", TEXT),
        Column("relationship_type", TEXT),
        Column("valid_from", value=lambda edge: start_of(edge.valid_from)),
        Column("valid_to", value=_valid_to),
    ],
    indexes={
        "from": ("from_subject", "until", "to_subject"),
        "to": ("to_subject", "until", "record"),
        "newest": ("from_subject", "until", "record"),
    },
    subjects=["from_subject", "to_subject"],
)
PROJECTION = Projection("relationships", version=1, records=[RELATIONSHIPS])

BETWEEN = Lookup(RELATIONSHIPS, "from", "from_subject", "to_subject")

_VALID_AT = sa.bindparam("valid_at", type_=INTEGER)
_HOLDS = sa.and_(RELATIONSHIPS.c.valid_from <= _VALID_AT, RELATIONSHIPS.c.valid_to > _VALID_AT)


def holding(view: View, valid_at: Time | None = None) -> Rows[Relationship]:
    """The relationships that hold at a time in the world, by default the view's."""
    return view.rows(RELATIONSHIPS).filter(_HOLDS, valid_at=(valid_at or view.now).micros)


def with_people(view: View, user_id: str, limit: int) -> tuple[list[Relationship], int]:
    """A user's with the `limit` people met last, newest first, and how many more people there are.

    Where the user has few relationships, it gives them all.
    """
    own, user = holding(view).where(user_id=user_id), USER_PREFIX + user_id
    if len(few := own.all(limit=limit + 1)) <= limit:
        return few, 0
    c = RELATIONSHIPS.c
    ends = own.copy().where(to_subject=user).values(c.record, c.from_subject)
    for prefix in PEOPLE:
        outgoing = own.copy().where(from_subject=user)
        after = prefix[:-1] + chr(ord(prefix[-1]) + 1)
        ends += outgoing.between("to_subject", prefix, after).values(c.record, c.to_subject)
    people: dict[str, list[int]] = {}
    for record, other in sorted(ends, reverse=True):
        if other != user and other.startswith(PEOPLE):
            people.setdefault(other, []).append(record)
    shown = own.at([record for records in [*people.values()][:limit] for record in records])
    return sorted(shown, key=lambda edge: -edge.position), max(0, len(people) - limit)
