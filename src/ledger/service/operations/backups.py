"""Copy a SQLite ledger while it serves."""

import tempfile
from pathlib import Path

from msgspec import Struct

from ledger.audit.files import sync_folder
from ledger.service.engine.ledger import Ledger
from ledger.store.db.sqlite import Sqlite
from ledger.store.log import snapshots
from ledger.wire.errors import UnavailableError, ValidationError


class Backup(Struct, frozen=True):
    """A backup that was made. `positions` has each tenant's last position in the copy."""

    file: str
    bytes: int
    positions: dict[str, int]


def back_up(ledger: Ledger, file: Path) -> Backup:
    """One snapshot of every tenant. The file appears only when it is whole and on disk."""
    if not isinstance(ledger.database, Sqlite):
        raise ValidationError("only a SQLite ledger is copied this way")
    try:
        if file.exists():
            raise ValidationError(f"{file} exists, and a backup never overwrites")
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=file.parent) as folder:
            partial = Path(folder) / file.name
            positions = snapshots.write(ledger.database, partial)
            partial.rename(file)
        sync_folder(file.parent)
        return Backup(str(file), file.stat().st_size, positions)
    except OSError as error:
        raise UnavailableError(f"cannot write {file}: {error.strerror}") from None
