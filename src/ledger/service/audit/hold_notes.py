"""The notes by which placing or releasing a legal hold outlasts a restore."""

from base64 import urlsafe_b64encode
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from msgspec.structs import replace

from ledger.audit import restore_notes
from ledger.audit.restore_notes import ErasureNote, HoldNote, ReleaseNote, RestoreNote
from ledger.domain.audit import holds as rules
from ledger.domain.audit.holds import HoldPlaced
from ledger.projections.audit.holds import HOLDS
from ledger.service.engine.restore_notes import folder_of, keep
from ledger.service.engine.write import Write
from ledger.store.log.tenants import Head
from ledger.wire.codec import decode, encode


def note_placed(write: Write, placed: HoldPlaced) -> None:
    sealed = _cipher(write.appender.head).encrypt(encode(placed)).decode()
    _keep(write, HoldNote(ids=[placed.id], sealed=sealed))


def note_released(write: Write, hold_id: str, erasure: ErasureNote | None) -> None:
    """The hold's own note goes, since it names a person who can be erased from here on."""
    placed = restore_notes.of_kind(folder_of(write.settings, write.appender.head), HoldNote)
    own = {path: note for path, note in placed.items() if hold_id in note.ids}
    ids = {hold_id}.union(*(note.ids for note in own.values()))
    _keep(write, ReleaseNote(ids=sorted(ids), erasure=erasure))
    for path in own:
        restore_notes.remove(path)


def place_again(write: Write, path: Path, note: HoldNote) -> None:
    """An id holds its record's position, so the hold comes back under a new one."""
    releases = restore_notes.of_kind(path.parent, ReleaseNote).values()
    released = {hold_id for release in releases for hold_id in release.ids}
    if any(hold_id in released or write.find(HOLDS, hold_id) for hold_id in note.ids):
        return
    try:
        placed = decode(HoldPlaced, _cipher(write.appender.head).decrypt(note.sealed))
    except InvalidToken:  # It is of another ledger, which has a tenant of the same name.
        return
    placed = replace(placed, id=write.mint(HOLDS)())
    write.allow_owner(placed.owner)
    write.emit([placed])
    restore_notes.write(path, HoldNote(ids=[*note.ids, placed.id], sealed=note.sealed))


def release_again(write: Write, note: ReleaseNote) -> None:
    for hold_id in note.ids:
        if hold := write.find(HOLDS, hold_id):
            write.emit(rules.release(hold))


def _keep(write: Write, note: RestoreNote) -> None:
    keep(write.appender.connection, write.settings, write.appender.head, note, write.now.micros)


def _cipher(head: Head) -> Fernet:
    key = head.keyed_hash(b"hold note: signing") + head.keyed_hash(b"hold note: encryption")
    return Fernet(urlsafe_b64encode(bytes.fromhex(key)))
