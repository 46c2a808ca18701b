"""A copy of a SQLite database, taken while others write to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from ledger.store.db.sqlite import Sqlite, SqliteConnection
from ledger.store.log import tenants
from ledger.wire.errors import UnavailableError


def write(database: Sqlite, path: Path) -> dict[str, int]:
    """Gives each tenant's position in the copy.

    VACUUM copies rows and not pages, so what was erased cannot come along in their unused parts.
    """
    path.touch(mode=0o600)
    try:
        with closing(SqliteConnection(database.path, 10)) as source:
            source.execute("VACUUM INTO ?", [str(path.absolute())])
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        with closing(SqliteConnection(path)) as copy:
            return {head.name: head.position for head in tenants.every(copy)}
    except sqlite3.DatabaseError as error:
        raise UnavailableError(f"the backup failed: {error}") from None
