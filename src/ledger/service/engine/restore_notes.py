"""Keep a note of what a restore must not undo, and tell which notes a database lacks."""

from pathlib import Path

from ledger.audit import restore_notes
from ledger.audit.restore_notes import RestoreNote
from ledger.settings import Settings
from ledger.store.db.database import Connection, Database
from ledger.store.log import tenants
from ledger.store.log.tenants import Head
from ledger.store.tables import applied_notes


def folder_of(settings: Settings, head: Head) -> Path:
    return settings.erasures / head.name


def keep(
    connection: Connection, settings: Settings, head: Head, note: RestoreNote, micros: int
) -> None:
    """Call it last in the act's own transaction, which holds the head and runs only once.

    The file comes before the commit. If that fails, the next opening does what was asked for.
    """
    name = restore_notes.new_name(note, micros)
    applied_notes.add(connection, head.tenant_id, name)
    restore_notes.write(folder_of(settings, head) / name, note)


def unapplied(connection: Connection, settings: Settings, head: Head) -> list[Path]:
    """Oldest first."""
    folder = folder_of(settings, head)
    names = restore_notes.names(folder)
    applied = applied_notes.names(connection, head.tenant_id) if names else set()
    return [folder / name for name in names if name not in applied]


def tenants_behind(database: Database, settings: Settings) -> list[str]:
    with database.read() as connection:
        heads = tenants.every(connection)
        return [head.name for head in heads if unapplied(connection, settings, head)]
