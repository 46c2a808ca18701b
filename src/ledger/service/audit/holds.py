"""Place and list legal holds, and tell which records they cover."""

from collections import defaultdict
from dataclasses import replace

from ledger.domain.audit import holds as rules
from ledger.domain.core.scope import USER_PREFIX, WHOLE_TENANT
from ledger.projections.audit.holds import HOLDS
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES
from ledger.service.audit import hold_notes
from ledger.service.audit.decided_on import decided_on
from ledger.service.audit.store_items import unowned_items_of
from ledger.service.core import names
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.models.erasure import owned_by, positions_about
from ledger.store.models.view import View
from ledger.wire import endpoints
from ledger.wire.common import Page, Record
from ledger.wire.decisions import Decision
from ledger.wire.errors import ValidationError
from ledger.wire.holds import Hold, HoldQuery, NewHold


@serves(endpoints.HOLDS_CREATE)
@writes("holds.create", role="admin", whole_tenant=True, alone=True)
def create(write: Write, command: NewHold) -> Hold:
    """Keep a user's or a subject's records, later ones too, or those with these ids.

    No erasure, retention rule or consolidation takes them, or a held decision's evidence.
    """
    event = rules.place(command, write.mint(HOLDS))
    _check_name(write.view(), command)
    write.want_any(event.ids)
    write.referred_to(event.ids, "ids")
    write.emit([event])
    hold_notes.note_placed(write, event)
    return write.written(HOLDS, event.id)


@serves(endpoints.HOLDS_QUERY)
@reads("admin", whole_tenant=True)
def query(view: View, query: HoldQuery) -> Page[Hold]:
    """List the standing holds or, with `released`, the others."""
    rows = view.rows(HOLDS).where(user_id=query.user_id, released=int(query.released))
    return rows.page(query.cursor, query.limit)


@reads("admin", whole_tenant=True)
def count_covered(view: View, hold_id: str) -> int:
    """Count the records that a hold covers today, apart from itself."""
    hold = view.get(HOLDS, hold_id)
    owned = owned_by(view, hold.user_id, outline=True) if hold.user_id else []
    return len(_positions_under(view, hold) | {one.record.position for one in owned}) - 1


class Cover:
    """What the tenant's standing holds cover, whoever's view it is made from.

    It is worked out for each use, so it has the records that came after a hold.
    """

    def __init__(self, view: View) -> None:
        view = replace(view, scope=WHOLE_TENANT)
        self._by_user: dict[str | None, list[Hold]] = defaultdict(list)
        self._by_position: dict[int, list[Hold]] = defaultdict(list)
        for hold in view.rows(HOLDS).where(released=0).all():
            if hold.user_id is not None:
                self._by_user[hold.user_id].append(hold)
            for position in _positions_under(view, hold):
                self._by_position[position].append(hold)

    def holds_on(self, record: Record) -> list[Hold]:
        found = [
            *self._by_user.get(record.user_id, ()),
            *self._by_position.get(record.position, ()),
        ]
        return list({hold.id: hold for hold in found}.values())


def _check_name(view: View, command: NewHold) -> None:
    """A hold may come before its records, so an unknown id passes, unless it reads as a subject."""
    if command.subject is not None:
        names.check_subject(view, command.subject)
    elif (user_id := command.user_id) is not None:
        is_known = names.check_user(view, user_id)
        if not is_known and user_id.casefold().startswith(USER_PREFIX):
            raise ValidationError(
                f"no user has this id; give it without `{USER_PREFIX}`", field="user_id"
            )


def _positions_under(view: View, hold: Hold) -> set[int]:
    """Apart from what its user owns, which each record says for itself. A hold covers itself."""
    records = list(view.in_tenant(hold.ids).values())
    positions = {hold.position}
    if hold.user_id is not None:
        records += view.rows(DECISIONS).where(user_id=hold.user_id).all()
        records += unowned_items_of(view, hold.user_id)
        owned = owned_by(view, hold.user_id, outline=True)
        records += [found.record for found in decided_on(view, owned)]
    if subject := hold.subject or (hold.user_id and USER_PREFIX + hold.user_id):
        positions |= positions_about(view, subject)
        records += view.rows(DECISIONS).where(subject=subject).all()
    seen: set[str] = set()
    while new := {one.id: one for one in records if one.id not in seen}:
        seen |= new.keys()
        positions |= {one.position for one in new.values()}
        needed = {other for one in new.values() for other in rules.held_with(one)}
        records = list(view.in_tenant(needed - seen).values())
        if decided := [one.id for one in new.values() if isinstance(one, Decision)]:
            outcomes = view.rows(OUTCOMES).among("decision_id", decided).all()
            records += [one for one in outcomes if one.matched]
    return positions
