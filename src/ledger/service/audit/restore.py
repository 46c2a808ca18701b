"""Do again what a restore, or the import of an older export, has undone."""

from ledger.audit import restore_notes
from ledger.audit.restore_notes import ErasureNote, HoldNote, ReleaseNote, RevocationNote
from ledger.service.audit import checkpoints, erasure, hold_notes
from ledger.service.engine.callers import Caller
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.restore_notes import folder_of, tenants_behind, unapplied
from ledger.service.engine.write import Write
from ledger.store.db.database import Connection
from ledger.store.running import appender
from ledger.store.tables import applied_notes, grants, keys, webhooks
from ledger.wire.erasure import Erasure
from ledger.wire.errors import NotFoundError


def recover(ledger: Ledger) -> None:
    """Apply the notes that each tenant lacks. Opening a ledger ends with this."""
    erased = []
    for tenant in tenants_behind(ledger.database, ledger.settings):
        with ledger.database.write() as connection:
            erased += _apply(ledger, ledger.local(tenant), connection)
    if erased:
        erasure.scrub(ledger)


def apply_all(ledger: Ledger, caller: Caller, connection: Connection) -> list[Erasure]:
    """Also the notes that were applied before, since an import may bring their records back."""
    applied_notes.clear(connection, caller.credential.tenant_id)
    return _apply(ledger, caller, connection)


def erase_again(ledger: Ledger, caller: Caller, *, dry_run: bool) -> Erasure:
    """Apply every note, and tell what that erases. The ledger is opened without applying any."""
    with ledger.view(caller) as view:
        folder = folder_of(view.settings, view.head)
        if not folder.is_dir():
            raise NotFoundError(f"there are no notes of erasures in {folder}")
        if dry_run:
            releases = restore_notes.of_kind(folder, ReleaseNote).values()
            notes = [*restore_notes.of_kind(folder, ErasureNote).values()]
            notes += [release.erasure for release in releases if release.erasure]
            return erasure.preview_again(view, notes)
    with checkpoints.holding_head(ledger, caller) as write:
        done = apply_all(ledger, caller, write.appender.connection)
    return Erasure(
        sum(part.records for part in done),
        sum(part.events for part in done),
        done[-1].position if done else view.position,
        scrub_pending=not erasure.scrub(ledger),
        held=erasure.held_in(done),
    )


def _apply(ledger: Ledger, caller: Caller, connection: Connection) -> list[Erasure]:
    """In their order, so that each erasure meets the holds of its day. Twice does no harm."""
    tenant_id, erased = caller.credential.tenant_id, []
    [end] = appender.lock(connection, ledger.catalog, [tenant_id])
    users = None
    for path in unapplied(connection, ledger.settings, end.head):
        # An appender of its own, since one remembers records that an erasure then takes.
        end = appender.Appender(connection, ledger.catalog, end.head)
        write = Write(end, caller, ledger.settings, end.next_time(ledger.clock()))
        match note := restore_notes.read(path):
            case ErasureNote():
                if users is None:
                    users = erasure.known_users(write.view())
                erased.append(erasure.carry_out_again(write, note, users))
            case RevocationNote(key_id=str() as key_id):
                keys.revoke(connection, tenant_id, key_id, note.revoked_at)
            case RevocationNote(grant_id=str() as grant_id):
                for issue in grants.issues(connection, tenant_id, grant_id):
                    grants.delete(connection, issue)
            case RevocationNote(webhook=str() as name):
                webhooks.remove(connection, tenant_id, name)
            case HoldNote():
                hold_notes.place_again(write, path, note)
            case ReleaseNote():
                hold_notes.release_again(write, note)
                if note.erasure is not None:
                    erased.append(erasure.carry_out_again(write, note.erasure, {}))
        end.flush()
        applied_notes.add(connection, tenant_id, path.name)
    return erased
