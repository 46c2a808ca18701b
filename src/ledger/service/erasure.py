"""Erase a person, a subject or a record, and keep the log provable."""

from msgspec.structs import replace

from ledger.domain.erasure import LogErased, ranges_of, require_one_selector
from ledger.domain.scope import NOBODY, USER_PREFIX
from ledger.service import summaries
from ledger.service.callers import Caller
from ledger.service.ledger import Ledger
from ledger.service.use_cases import Reply, reads, task, writes
from ledger.service.write import Write
from ledger.store import erasure, keys, log, receipts, tenants
from ledger.store.erasure import Found
from ledger.store.tenants import Head
from ledger.store.view import View
from ledger.wire.erasure import Erasure, NewErasure
from ledger.wire.errors import ValidationError


@task("admin", whole_tenant=True)
def erase(ledger: Ledger, caller: Caller, command: NewErasure) -> Reply[Erasure]:
    """Erase a user, a subject or a record, with all that quotes it or is derived from it."""
    require_one_selector(command)
    if command.dry_run:
        return ledger.run(caller, _preview, command)
    reply = ledger.run(caller, _erase, command)
    return replace(reply, value=replace(reply.value, scrub_pending=not scrub(ledger)))


def unscrubbed(ledger: Ledger) -> list[Head]:
    with ledger.database.read() as connection:
        return [head for head in tenants.every(connection) if head.unscrubbed_since]


def scrub(ledger: Ledger) -> bool:
    """Get erased text out of the database's files. False if a long reader prevents it."""
    heads = unscrubbed(ledger)
    if heads and not ledger.database.scrub():
        return False
    for head in heads:
        with ledger.database.write() as connection:
            tenants.mark_scrubbed(connection, head)
    return True


def select(view: View, command: NewErasure) -> list[Found]:
    """The records that an erasure takes, oldest first."""
    for kept in command.keep:
        # A mistyped hold must not pass unnoticed, because an erasure cannot be undone.
        if view.find_any(kept) is None:
            raise ValidationError(f"no record has the id {kept}", field="keep")
    if command.user_id is not None:
        seeds = erasure.owned_by(view, command.user_id)
        seeds += erasure.about(view, USER_PREFIX + command.user_id)
    elif command.subject is not None:
        seeds = erasure.about(view, command.subject)
    else:
        found = view.find_any(command.id or "")
        seeds = [Found(*found)] if found else []
    return erasure.with_dependants(view, seeds, set(command.keep))


def positions_of(view: View, taken: list[Found]) -> list[int]:
    records = [one.record.position for one in taken]
    return log.positions_of(view.connection, view.head.tenant_id, records) if records else []


@reads("admin", whole_tenant=True)
def _preview(view: View, command: NewErasure) -> Erasure:
    taken = select(view, command)
    ids = [one.record.id for one in taken]
    return Erasure(len(taken), len(positions_of(view, taken)), view.position, ids)


@writes("admin", whole_tenant=True, alone=True)
def _erase(write: Write, command: NewErasure) -> Erasure:
    view = write.view()
    connection, tenant_id = view.connection, view.head.tenant_id
    taken = select(view, command)
    positions = positions_of(view, taken)
    deleted = len(positions)
    if command.user_id is not None:
        deleted += keys.forget_user(connection, tenant_id, command.user_id)
        deleted += receipts.forget_user(connection, tenant_id, command.user_id)
    if taken:
        erasure.forget(view, taken)
        log.blank(connection, tenant_id, positions)
        receipts.forget(connection, tenant_id, [one.record.position for one in taken])
        chosen_ids = [one.record.id for one in taken if one.table.prefix is None]
        receipts.bury(connection, view.head, "id", chosen_ids)
        erased = LogErased(
            id=write.tail.mint("era", 0),
            owner=NOBODY,
            positions=ranges_of(positions),
            reference=command.reference,
        )
        write.emit([erased])
        summaries.restore_originals(write, [one.record for one in taken])
    if deleted:
        tenants.mark_unscrubbed(connection, tenant_id, write.now.micros)
    return Erasure(len(taken), len(positions), write.tail.position)
