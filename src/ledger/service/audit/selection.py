"""What an erasure takes, and what it must leave. Previews and erasures ask the same question."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ledger.domain.audit.erasure import names_a_person, require_one_owner
from ledger.domain.beliefs.items import is_session_item, session_subject
from ledger.domain.conversations.conversations import conversation_of
from ledger.domain.core.lineage import is_from_thread
from ledger.domain.core.scope import USER_PREFIX, Owner
from ledger.domain.ids import position_in
from ledger.projections.audit.holds import HOLDS
from ledger.projections.beliefs.beliefs import BELIEFS
from ledger.projections.conversations.conversations import erased_records
from ledger.projections.decisions.decisions import DECISIONS, OUTCOMES
from ledger.projections.memories.memories import MEMORIES
from ledger.service.audit import traces
from ledger.service.audit.decided_on import decided_on
from ledger.service.audit.holds import Cover
from ledger.service.audit.store_items import unowned_items_of
from ledger.service.core import names
from ledger.store.models import erasure
from ledger.store.models.erasure import Found
from ledger.store.models.view import View
from ledger.store.tables import erased_users
from ledger.wire.beliefs import Belief
from ledger.wire.common import Record
from ledger.wire.decisions import Outcome
from ledger.wire.erasure import Kept, NewErasure
from ledger.wire.errors import ValidationError
from ledger.wire.intake import IntakeItem

_Stays = Callable[[Record], bool]


class ErasureSet(NamedTuple):
    """The records that an erasure takes and those that it keeps.

    taken: oldest first.
    kept: those that it reached and left, for whatever reason.
    spared: those that it would have taken, but for a hold.
    """

    taken: list[Found]
    kept: list[Record]
    held: list[Kept]
    spared: list[Record]


class _Reached(NamedTuple):
    """What a walk takes, and the facts that it leaves although a turn of theirs goes."""

    taken: list[Found]
    loosened: Sequence[Record] = ()


def select(view: View, command: NewErasure, *, outline: bool = False) -> ErasureSet:
    """With `outline`, a record may have only the fields that all have, which takes less memory."""
    user_id = command.user_id
    if command.subject is not None:
        seeds = _of_subject(view, command.subject, user_id)
        proposals = [record for _table, record in seeds if isinstance(record, IntakeItem)]
        walk = partial(_with_traces, view, seeds, proposals)
    elif user_id is None:
        walk = partial(_with_traces, view, _of_record(view, command.id or ""), ())
    elif command.thread is None:
        walk = partial(_all_of_user, view, user_id, outline)
    else:
        seeds = _of_thread(view, user_id, command.thread)
        if not seeds and names.check_user(view, user_id):
            names.check_thread(view, user_id, command.thread)
        walk = partial(_with_traces, view, seeds, ())
    return _less_what_is_held(Cover(view), walk, _to_keep(view, command.keep))


def spread(
    view: View,
    seeds: Sequence[Found],
    keep: Sequence[Record] = (),
    *,
    with_derived: bool = True,
    cover: Cover | None = None,
) -> ErasureSet:
    """The seeds and their dependants, less what is held. It follows no reply and no source.

    Without `with_derived`, a belief stays if it is only derived from what goes. `cover` is one from
    an earlier view, which saves working it out again.
    """
    spared = () if with_derived else (BELIEFS,)

    def walk(stays: _Stays) -> _Reached:
        return _Reached(erasure.with_dependants(view, seeds, stays, spared=spared))

    return _less_what_is_held(cover.in_view(view) if cover else Cover(view), walk, keep)


def concerning(view: View, user_id: str, *, outline: bool = False) -> list[Found]:
    """All that a user's erasure would take if nothing were held."""
    return _all_of_user(view, user_id, outline, lambda _record: False).taken


def _less_what_is_held(
    cover: Cover, walk: Callable[[_Stays], _Reached], keep: Sequence[Record]
) -> ErasureSet:
    """Every erasure comes through here."""
    kept = {record.id: record for record in keep}
    chosen = set(kept)
    held: dict[tuple[str, str], dict[int, str]] = {}

    def stays(record: Record) -> bool:
        for hold in cover.holds_on(record):
            if hold.id != record.id:
                held.setdefault((hold.id, hold.reference), {})[record.position] = record.id
            kept[record.id] = record
        return record.id in kept

    taken, loosened = walk(stays)
    spared = []
    if kept.keys() != chosen:
        gone = {found.record.id for found in taken}
        unheld = walk(lambda record: record.id in chosen).taken
        spared = [record for _table, record in unheld if record.id not in gone]
    report = [Kept(*hold, [ids[at] for at in sorted(ids)]) for hold, ids in held.items()]
    return ErasureSet(taken, [*kept.values(), *loosened], report, spared)


def _with_traces(
    view: View, seeds: Sequence[Found], proposals: Sequence[IntakeItem], stays: _Stays
) -> _Reached:
    """The seeds, all that carries their words, and all that depends on either."""
    found = traces.traces_of(view, [seed.record for seed in seeds], stays, proposals)
    loosened = {fact.id: fact for fact in found.loosened}
    taken: dict[str, Found] = {}

    def is_left(record: Record) -> bool:
        return record.id in taken or record.id in loosened or stays(record)

    more = [*seeds, *found.taken]
    while new := erasure.with_dependants(view, more, is_left):
        taken |= {found.record.id: found for found in new}
        premises = {record.id for table, record in new if table is not MEMORIES}
        concluded = [fact for fact in loosened.values() if premises & set(fact.derived_from)]
        more = [Found(BELIEFS, loosened.pop(fact.id)) for fact in concluded]
        more += traces.with_a_reason_for(view, new)
    return _Reached(_oldest_first(taken.values()), list(loosened.values()))


def _all_of_user(view: View, user_id: str, outline: bool, stays: _Stays) -> _Reached:
    items = [Found(BELIEFS, item) for item in unowned_items_of(view, user_id)]
    if not items:
        names.check_user(view, user_id)
    seeds = erasure.owned_by(view, user_id, outline=outline) + items
    heard = traces.heard_by_others(view, user_id, seeds)
    seeds += erasure.about(view, USER_PREFIX + user_id, outline=outline)
    seeds += traces.traces_of(view, heard, stays).taken if heard else []
    taken = erasure.with_dependants(view, seeds, stays, outline=outline)
    own = [found for found in taken if found.record.user_id in (None, user_id)]
    decisions = decided_on(view, (found for found in own if found.table is not HOLDS))
    taken += erasure.with_dependants(view, decisions, stays, outline=outline)
    return _Reached(_oldest_first(taken))


def _of_record(view: View, record_id: str) -> list[Found]:
    if (found := view.find_any(record_id)) is None:
        return []
    table, record = found
    if isinstance(record, Belief):
        return [Found(table, version) for version in traces.with_earlier_versions(view, record)]
    return [Found(table, record)]


def _of_subject(view: View, subject: str, user_id: str | None) -> list[Found]:
    names.check_subject(view, subject)
    about = erasure.about(view, subject)
    if user_id is not None:
        names.check_user(view, user_id)
        return [found for found in about if found.record.user_id == user_id]
    if names_a_person(subject):
        hashed = erased_users.hash_of_subject(view.head, subject)
        had_another = erased_users.last_erased(view.connection, view.head, hashed) is not None
        require_one_owner({found.record.user_id for found in about}, had_another=had_another)
    return about


def _of_thread(view: View, user_id: str, thread: str) -> list[Found]:
    """Its turns, notes and session items, and the user's beliefs whose turns have expired."""
    memories = view.rows(MEMORIES).where(user_id=user_id).all()
    seeds = [Found(MEMORIES, memory) for memory in memories if is_from_thread(memory, thread)]
    going = {seed.record.id for seed in seeds}
    beliefs = view.rows(BELIEFS).where(user_id=user_id).all()
    agents = {name for belief in beliefs for name in (belief.agent_id, belief.written_by.agent_id)}
    # A group chat is sent for no user.
    senders = [Owner(user, agent) for user in (user_id, None) for agent in {None, *agents}]
    gone = {
        at for sender in senders for at in erased_records(view, conversation_of(sender, thread))
    }
    for belief in beliefs:
        is_item = is_session_item(belief) and belief.subject == session_subject(thread)
        was_said_here = any(position_in(source, "mem") in gone for source in belief.derived_from)
        if is_item or (was_said_here and not traces.is_restated(view, belief, going)):
            seeds.append(Found(BELIEFS, belief))
    return seeds


def _oldest_first(records: Iterable[Found]) -> list[Found]:
    by_position = {found.record.position: found for found in records}
    return [by_position[position] for position in sorted(by_position)]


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
