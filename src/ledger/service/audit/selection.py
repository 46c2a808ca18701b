"""What an erasure takes, and what it must leave. Previews and erasures ask the same question."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ledger.domain.beliefs.items import is_session_item, session_subject
from ledger.domain.conversations.conversations import conversation_of
from ledger.domain.core.scope import USER_PREFIX, Owner
from ledger.domain.ids import position_in
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.conversations.conversations import erased_records
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES
from ledger.projections.memories.memories import MEMORIES
from ledger.service.audit.holds import Cover
from ledger.service.audit.store_items import unowned_items_of
from ledger.service.core import names
from ledger.store.models import erasure
from ledger.store.models.erasure import Found
from ledger.store.models.view import View
from ledger.wire.common import Record
from ledger.wire.decisions import Outcome
from ledger.wire.erasure import Kept, NewErasure
from ledger.wire.errors import ValidationError


class ErasureSet(NamedTuple):
    """The records that an erasure takes and those that it keeps.

    `taken` is oldest first. `kept` has what the request's `keep` or a hold saved.
    """

    taken: list[Found]
    kept: list[Record]
    held: list[Kept]


def select(view: View, command: NewErasure, *, outline: bool = False) -> ErasureSet:
    """With `outline`, each record has only the fields that all have, which takes less memory."""
    if command.user_id is not None and command.thread is not None:
        seeds = _of_thread(view, command.user_id, command.thread)
        if not seeds and names.check_user(view, command.user_id):
            names.check_thread(view, command.user_id, command.thread)
    elif command.user_id is not None:
        seeds = _of_user(view, command.user_id, outline)
    elif command.subject is not None:
        names.check_subject(view, command.subject)
        seeds = erasure.about(view, command.subject, outline=outline)
    else:
        found = view.find_any(command.id or "")
        seeds = [Found(*found)] if found else []
    return spread(view, seeds, _to_keep(view, command.keep), outline=outline)


def spread(
    view: View,
    seeds: Iterable[Found],
    keep: Sequence[Record] = (),
    *,
    with_derived: bool = True,
    outline: bool = False,
) -> ErasureSet:
    """The seeds and their dependants, less what is held. Every erasure comes through here.

    Without `with_derived`, a belief stays if it is only derived from what goes.
    """
    cover, kept = Cover(view), {one.id: one for one in keep}
    held: dict[tuple[str, str], dict[int, str]] = {}

    def stays(record: Record) -> bool:
        for hold in cover.holds_on(record):
            if hold.id != record.id:
                held.setdefault((hold.id, hold.reference), {})[record.position] = record.id
            kept[record.id] = record
        return record.id in kept

    spared = () if with_derived else (BELIEFS,)
    taken = erasure.with_dependants(view, seeds, stays, spared=spared, outline=outline)
    report = [Kept(*hold, [ids[one] for one in sorted(ids)]) for hold, ids in held.items()]
    return ErasureSet(taken, list(kept.values()), report)


def concerning(view: View, user_id: str, *, outline: bool = False) -> list[Found]:
    """All that a user's erasure would take if nothing were held."""
    seeds = _of_user(view, user_id, outline)
    return erasure.with_dependants(view, seeds, lambda _record: False, outline=outline)


def _of_user(view: View, user_id: str, outline: bool) -> list[Found]:
    items = [Found(BELIEFS, item) for item in unowned_items_of(view, user_id)]
    if not items:
        names.check_user(view, user_id)
    owned = erasure.owned_by(view, user_id, outline=outline) + items
    return owned + erasure.about(view, USER_PREFIX + user_id, outline=outline)


def _of_thread(view: View, user_id: str, thread: str) -> list[Found]:
    """Its turns, its session's items, and the user's beliefs whose turns have expired."""
    turns = view.rows(MEMORIES).where(thread=thread, user_id=user_id).all()
    beliefs = view.rows(BELIEFS).where(user_id=user_id).all()
    agents = {None} | {name for one in beliefs for name in (one.agent_id, one.written_by.agent_id)}
    # A group chat is sent for no user.
    senders = [Owner(user, agent) for user in (user_id, None) for agent in agents]
    gone = {one for by in senders for one in erased_records(view, conversation_of(by, thread))}
    return [Found(MEMORIES, one) for one in turns] + [
        Found(BELIEFS, one)
        for one in beliefs
        if (is_session_item(one) and one.subject == session_subject(thread))
        or any(position_in(source, "mem") in gone for source in one.derived_from)
    ]


def _to_keep(view: View, keep: Sequence[str]) -> list[Record]:
    """A decision and its outcomes are erased together, so keeping one keeps all."""
    records: list[Record] = []
    for kept in keep:
        # A mistyped id must not pass unnoticed, because an erasure cannot be undone.
        if (found := view.find_any(kept)) is None:
            raise ValidationError(f"no record has the id {kept}", field="keep")
        records.append(record := found[1])
        decision_id = record.decision_id if isinstance(record, Outcome) and record.matched else kept
        if (decision := view.find(DECISIONS, decision_id)) is not None:
            outcomes = view.rows(OUTCOMES).where(decision_id=decision_id).all()
            records += [decision, *(one for one in outcomes if one.matched)]
    return records
