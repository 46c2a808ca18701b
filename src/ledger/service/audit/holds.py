"""Place and list legal holds, and tell which records they cover."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ledger.domain.audit import holds as rules
from ledger.domain.audit.erasure import LogErased
from ledger.domain.beliefs.items import is_filed_under
from ledger.domain.core.scope import USER_PREFIX, WHOLE_TENANT
from ledger.projections.audit.holds import HOLDS
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES
from ledger.projections.memories.memories import MEMORIES
from ledger.service.audit import hold_notes
from ledger.service.audit.decided_on import decided_on_users
from ledger.service.audit.store_items import unowned_items
from ledger.service.core import names
from ledger.service.engine.use_cases import reads, serves, writes
from ledger.service.engine.write import Write
from ledger.store.log import log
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
def count_covered(view: View, hold_ids: list[str]) -> dict[str, int]:
    """Count the records that each of these holds covers today, apart from itself."""
    holds = [view.get(HOLDS, hold_id) for hold_id in hold_ids]
    positions = _positions_under(view, holds)
    for hold in holds:
        owned = owned_by(view, hold.user_id, outline=True) if hold.user_id else []
        positions[hold.id].update(one.record.position for one in owned)
    return {hold_id: len(covered) - 1 for hold_id, covered in positions.items()}


class Cover:
    """What the tenant's standing holds cover, whoever's view it is made from.

    It is worked out anew, so it has the records that came after a hold.
    """

    def __init__(self, view: View) -> None:
        view = replace(view, scope=WHOLE_TENANT)
        self._position = view.position
        self._by_user: dict[str | None, list[Hold]] = defaultdict(list)
        self._by_position: dict[int, list[Hold]] = defaultdict(list)
        standing = view.rows(HOLDS).where(released=0).all()
        positions = _positions_under(view, standing)
        for hold in standing:
            if hold.user_id is not None:
                self._by_user[hold.user_id].append(hold)
            for position in positions[hold.id]:
                self._by_position[position].append(hold)

    def in_view(self, view: View) -> "Cover":
        """For a later view of the same tenant: this one, unless an event since may change it.

        A hold reaches a memory only by its user, or through an earlier record's id in a hold or a
        decision. So no event of a memory can change it, and an erasure takes nothing that it has.
        """
        harmless = {LogErased.TYPE, *(event.TYPE for event in MEMORIES.events)}
        others = sorted({kind for kind, _version in view.catalog.events} - harmless)
        place = view.connection, view.head.tenant_id, self._position, view.position
        is_stale = view.position < self._position or log.first_of_types(*place, others, 1)
        return Cover(view) if is_stale else self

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


def _positions_under(view: View, holds: Sequence[Hold]) -> dict[str, set[int]]:
    """By hold, apart from what its user owns, which each record says for itself.

    A hold covers itself. Each statement serves all the holds, since there may be hundreds.
    """
    about = positions_about(view, {subject for hold in holds if (subject := _subject_of(hold))})
    positions = {hold.id: {hold.position, *about.get(_subject_of(hold), ())} for hold in holds}
    seen: dict[str, set[str]] = defaultdict(set)
    reached = _named_by(view, holds)
    while new := {(hold, r.id): r for hold, r in reached if r.id not in seen[hold]}:
        for (hold_id, record_id), record in new.items():
            seen[hold_id].add(record_id)
            positions[hold_id].add(record.position)
        needs = _needed_with(view, list({record.id: record for record in new.values()}.values()))
        reached = [(hold_id, other) for hold_id, record_id in new for other in needs[record_id]]
    return positions


def _subject_of(hold: Hold) -> str:
    """Empty for a hold on ids."""
    return hold.subject or (USER_PREFIX + hold.user_id if hold.user_id else "")


def _named_by(view: View, holds: Sequence[Hold]) -> list[tuple[str, Record]]:
    """The id of a hold, with each record that it covers together with all that the record needs."""
    user_ids = [hold.user_id for hold in holds if hold.user_id]
    subjects = [subject for hold in holds if (subject := _subject_of(hold))]
    by_id = view.in_tenant({record_id for hold in holds for record_id in hold.ids})
    by_user, by_subject = decided_on_users(view, user_ids), defaultdict[str, list[Decision]](list)
    for decision in view.rows(DECISIONS).among("user_id", user_ids).all() if user_ids else ():
        by_user[decision.user_id or ""].append(decision)
    for decision in view.rows(DECISIONS).among("subject", subjects).all() if subjects else ():
        by_subject[decision.subject or ""].append(decision)
    items = unowned_items(view) if user_ids else []
    named: list[tuple[str, Record]] = []
    for hold in holds:
        records = [by_id[record_id] for record_id in hold.ids if record_id in by_id]
        records += by_subject[_subject_of(hold)]
        if hold.user_id is not None:
            records += by_user[hold.user_id]
            records += [item for item in items if is_filed_under(item, hold.user_id)]
        named += [(hold.id, record) for record in records]
    return named


def _needed_with(view: View, records: Sequence[Record]) -> dict[str, list[Record]]:
    """By id, the records without which each would not be whole."""
    found = view.in_tenant({other for record in records for other in rules.held_with(record)})
    needs = {
        record.id: [found[other] for other in rules.held_with(record) if other in found]
        for record in records
    }
    if decided := [record.id for record in records if isinstance(record, Decision)]:
        for outcome in view.rows(OUTCOMES).among("decision_id", decided).all():
            if outcome.matched:
                needs[outcome.decision_id].append(outcome)
    return needs
