"""Connects to the database that the settings name."""

from ledger.settings import Settings
from ledger.store.db import damage
from ledger.store.db.database import Database
from ledger.wire.errors import (
    LedgerError,
)

SQLITE_FILE = "ledger.db"


class NoLedgerError(LedgerError):
    """There is no ledger where the settings point, and none was to be made."""


def place_of(settings: Settings) -> str:
    """Where the ledger is, for messages. It leaves out the URL, which may hold a password."""
    is_file = settings.database_url is None
    return str(settings.home) if is_file else "the PostgreSQL database at LEDGER_DATABASE_URL"


def no_ledger(settings: Settings) -> NoLedgerError:
    return NoLedgerError(f"there is no ledger in {place_of(settings)}")


def connect(settings: Settings, create: bool) -> Database:
    """Each driver is loaded only where it is used."""
    size, wait = settings.pool_size, settings.lock_timeout_seconds
    if settings.database_url is None:
        from ledger.store.db.sqlite import Sqlite

        path = settings.home / SQLITE_FILE
        damage.refuse_if_emptied(path, [settings.checkpoints, settings.erasures])
        if not create and damage.is_blank(path):
            raise no_ledger(settings)
        return Sqlite(path, size, wait)
    from ledger.store.db.postgres import Postgres

    return Postgres(settings.database_url, size, wait, settings.statement_timeout_seconds)
