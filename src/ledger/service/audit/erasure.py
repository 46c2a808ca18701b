"""Erase a person, a conversation, a subject or a record, and keep the log provable."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ledger.audit.restore_notes import ErasureNote, Mark
from ledger.domain.audit.erasure import LogErased, ranges_of, require_one_selector
from ledger.domain.core.scope import NOBODY
from ledger.projections.audit.holds import HOLDS
from ledger.service.access.grants import REFRESH_LIFE
from ledger.service.audit.deferrals import defer
from ledger.service.audit.selection import ErasureSet, select, spread
from ledger.service.core.subscriptions import standing
from ledger.service.engine import restore_notes
from ledger.service.engine.callers import Caller
from ledger.service.engine.commands import RECEIPT_LIFE
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.tasks import task
from ledger.service.engine.use_cases import Reply, reads, serves, writes
from ledger.service.engine.write import Write
from ledger.service.memories import summaries
from ledger.store.log import log, receipts, tenants, tombstones
from ledger.store.log.tenants import Head
from ledger.store.log.tombstones import TableRows
from ledger.store.models import erasure
from ledger.store.models.erasure import Found
from ledger.store.models.view import View
from ledger.store.tables import erased_users, grants, keys, mcp_sessions, memory_uses
from ledger.wire import endpoints
from ledger.wire.common import Record
from ledger.wire.erasure import Erasure, Kept, NewErasure


@serves(endpoints.ERASE)
@task("admin", whole_tenant=True)
def erase(ledger: Ledger, caller: Caller, command: NewErasure) -> Reply[Erasure]:
    """Erase a user, a thread, a subject or a record, with all that repeats it or derives from it.

    What a standing hold covers stays until that hold's release, and the reply lists it.
    """
    require_one_selector(command)
    reply = ledger.run(caller, _preview if command.dry_run else _erase, command)
    scrub_pending = not command.dry_run and not scrub(ledger)
    with ledger.view(caller) as view:
        behind = [found.name for found in standing(view) if found.pending_erasures]
    result = replace(reply.value, scrub_pending=scrub_pending, subscriptions_behind=behind)
    return replace(reply, value=result)


def whole_user(command: NewErasure) -> str | None:
    """The user who goes altogether, keys and all."""
    return command.user_id if command.thread is None and command.subject is None else None


def unscrubbed(ledger: Ledger) -> list[Head]:
    with ledger.database.read() as connection:
        return [head for head in tenants.every(connection) if head.unscrubbed_since]


def scrub(ledger: Ledger) -> bool:
    """Get erased text out of the database's files. False if a reader or a full disk prevents it."""
    heads = unscrubbed(ledger)
    if heads and not ledger.database.scrub():
        return False
    for head in heads:
        with ledger.database.write() as connection:
            tenants.mark_scrubbed(connection, head)
    return True


def carry_out(
    write: Write,
    selection: ErasureSet,
    reference: str | None,
    *,
    command: NewErasure | None = None,
    with_derived: bool = True,
) -> Erasure:
    """In a write that runs `alone`. `command` is the request, if an admin made one."""
    result, note = take_for_good(write, selection, reference, command, with_derived=with_derived)
    if note.erased or note.spared or note.user or note.thread:
        view = write.view()
        restore_notes.keep(view.connection, view.settings, view.head, note, write.now.micros)
    return result


def take_for_good(
    write: Write,
    selection: ErasureSet,
    reference: str | None,
    command: NewErasure | None = None,
    *,
    with_derived: bool = True,
) -> tuple[Erasure, ErasureNote]:
    """Erase, and give the note that the caller must keep."""
    view, user_id, part = write.view(), None, None
    if command is not None and command.user_id is not None:
        user_id = whole_user(command)
        if command.thread is not None:
            part = erased_users.hash_of(view.head, command.user_id, command.thread)
        elif command.subject is not None and (selection.taken or selection.spared):
            part = erased_users.hash_of_subject(view.head, command.subject)
    defer(write, selection.spared, reference)
    result, left = _take(write, selection, user_id, reference)
    note = ErasureNote(
        erased_at=write.now,
        reference=reference,
        user=user_id and erased_users.hash_of(view.head, user_id),
        thread=part,
        erased=_marks(view, [found.record.position for found in selection.taken]),
        kept=_marks(view, [record.position for record in selection.kept]),
        spared=_marks(view, [record.position for record in selection.spared]),
        with_derived=with_derived,
        tombstones=[rows for rows in left if rows.values],
    )
    _bar_what_waits(view, note)
    return result, note


class KnownUser(NamedTuple):
    """A user with a key, a receipt or a grant, and the time of the oldest."""

    user_id: str
    since: int


def known_users(view: View) -> dict[str, KnownUser]:
    """By the hash that a note has of each."""
    return {
        erased_users.hash_of(view.head, user_id): KnownUser(user_id, since)
        for user_id, since in erasure.users_since(view, RECEIPT_LIFE, REFRESH_LIFE).items()
    }


def carry_out_again(write: Write, note: ErasureNote, users: Mapping[str, KnownUser]) -> Erasure:
    """Take what has come back of a noted erasure, and what has been derived from that since.

    A user who has returned since the erasure keeps their new keys.
    """
    view, user = write.view(), users.get(note.user or "")
    user_id = user.user_id if user and user.since <= note.erased_at.micros else None
    _bar_what_waits(view, note)
    _bury_lost(view, note)
    back = _come_back(view, note)
    # If their hold has been released since, the note of that release erases them.
    defer(write, _still_spared(view, note), note.reference)
    defer(write, back.spared, note.reference)
    result, _left = _take(write, back, user_id, note.reference)
    return result


def preview_again(view: View, notes: Iterable[ErasureNote]) -> Erasure:
    back = [_come_back(view, note) for note in notes]
    taken = {found.record.id: found for selection in back for found in selection.taken}
    return would_take(view, list(taken.values()), held_in(back))


def clear(view: View, taken: Sequence[Found]) -> tuple[list[int], list[TableRows]]:
    """Take records out of the read models, the log and the receipts.

    Gives the positions of their events, and the tombstones that they leave.
    """
    connection, tenant_id = view.connection, view.head.tenant_id
    positions = _positions_of(view, taken)
    left = erasure.forget(view, taken)
    log.blank(connection, tenant_id, positions)
    records = [one.record.position for one in taken]
    left.append(receipts.forget(connection, tenant_id, records))
    memory_uses.forget(connection, tenant_id, records)
    chosen_ids = [one.record.id for one in taken if one.table.prefix is None]
    left.append(receipts.bury(connection, view.head, "id", chosen_ids))
    return positions, left


@reads("admin", whole_tenant=True)
def _preview(view: View, command: NewErasure) -> Erasure:
    selection = select(view, command, outline=True)
    return would_take(view, selection.taken, selection.held)


@writes("erasure._erase", role="admin", whole_tenant=True, alone=True)
def _erase(write: Write, command: NewErasure) -> Erasure:
    selection = select(write.view(), command)
    return carry_out(write, selection, command.reference, command=command)


def _take(
    write: Write, selection: ErasureSet, user_id: str | None, reference: str | None
) -> tuple[Erasure, list[TableRows]]:
    view, taken = write.view(), selection.taken
    connection, tenant_id = view.connection, view.head.tenant_id
    deleted, left = len(taken), []
    positions: list[int] = []
    if user_id is not None:
        deleted += keys.forget_user(connection, tenant_id, user_id)
        deleted += grants.forget_user(connection, tenant_id, user_id)
        deleted += mcp_sessions.forget_user(connection, tenant_id, user_id)
        left.append(blanked := receipts.forget_user(connection, tenant_id, user_id))
        deleted += len(blanked.values)
    if taken:
        positions, of_records = clear(view, taken)
        left += of_records
        erased = LogErased(
            id=write.appender.mint("era"),
            owner=NOBODY,
            positions=ranges_of(positions),
            reference=reference,
        )
        write.emit([erased])
        summaries.restore_originals(write, [one.record for one in taken])
    if deleted:
        tenants.mark_unscrubbed(connection, tenant_id, write.now.micros)
    return Erasure(len(taken), len(positions), write.appender.position, held=selection.held), left


def _bury_lost(view: View, note: ErasureNote) -> None:
    """What was written after the backup is not here to erase, but it can be sent again."""
    if not note.tombstones:
        return
    here = set(_marks(view, [position for position, _hash in note.erased]))
    lost = {position for position, _hash in set(note.erased) - here}
    for rows in note.tombstones:
        tombstones.add(view.connection, view.head.tenant_id, tombstones.of_lost(rows, lost))


def _come_back(view: View, note: ErasureNote) -> ErasureSet:
    if not (back := _marked(view, note.erased)):
        return ErasureSet([], [], [], [])
    kept = [found.record for found in _marked(view, note.kept)]
    return spread(view, back, kept, with_derived=note.with_derived)


def _still_spared(view: View, note: ErasureNote) -> list[Record]:
    """A hold on the erased user goes with them, also where it came back as a new record."""
    spared = [found.record for found in _marked(view, note.spared)]
    if not spared:
        return []
    for hold in view.rows(HOLDS).where(released=0).all():
        if hold.user_id and erased_users.hash_of(view.head, hold.user_id) == note.user:
            spared.append(hold)
    return spared


def _marked(view: View, marks: Sequence[Mark]) -> list[Found]:
    """A position alone will not do: after a restore, it may be another record's."""
    if not marks:
        return []
    firsts = log.at(view.connection, view.head.tenant_id, [position for position, _ in marks])
    whole = {(first.position, first.body_hash.hex()) for first in firsts if first.body}
    return erasure.at_positions(view, [position for position, _ in whole.intersection(marks)])


def held_in(parts: Sequence[ErasureSet | Erasure]) -> list[Kept]:
    """One entry for each hold."""
    ids: dict[tuple[str, str], dict[str, None]] = {}
    for kept in (one for part in parts for one in part.held):
        ids.setdefault((kept.hold_id, kept.reference), {}).update(dict.fromkeys(kept.ids))
    return [Kept(*hold, list(own)) for hold, own in ids.items()]


def would_take(view: View, taken: Sequence[Found], held: list[Kept]) -> Erasure:
    ids = [one.record.id for one in taken]
    return Erasure(len(taken), len(_positions_of(view, taken)), view.position, ids, held=held)


def _positions_of(view: View, taken: Sequence[Found]) -> list[int]:
    records = [one.record.position for one in taken]
    return log.positions_of(view.connection, view.head.tenant_id, records) if records else []


def _marks(view: View, records: Sequence[int]) -> list[Mark]:
    firsts = log.at(view.connection, view.head.tenant_id, records) if records else []
    return [(one.position, one.body_hash.hex()) for one in firsts]


def _bar_what_waits(view: View, note: ErasureNote) -> None:
    """Also if nothing was taken: all that the user has said may still wait in an outbox."""
    if hashed := note.user or note.thread:
        erased_users.bury(view.connection, view.head.tenant_id, hashed, note.erased_at.micros)


def scrub_job(ledger: Ledger) -> Iterator[object]:
    yield scrub(ledger)
