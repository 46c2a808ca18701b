"""Alembic migrations. Their files are named `NNNN_what.py`, and NNNN is the revision."""

from pathlib import Path

from ledger.store.db.database import Database
from ledger.store.db.schema import metadata
from ledger.wire.errors import ConflictError, LedgerError, ServerError

_FOLDER = Path(__file__).resolve().parent


def revisions() -> list[str]:
    return sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def upgrade(database: Database) -> tuple[str | None, str]:
    """Bring the schema up to date, all or nothing. Gives the revisions before and after."""
    found, known = database.revision(), revisions()
    if found is not None and found not in known:
        raise ConflictError(
            f"the database is at revision {found}, from a newer release than this one "
            f"({known[-1]}); it has not been changed"
        )
    if found != known[-1]:
        migrate(database)
    return found, known[-1]


def migrate(database: Database) -> list[str]:
    """Gives the tables that it distributed, which it also does where the schema is up to date."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    try:
        with database.migration() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            # The tables of pgvector's indexes are not declared, since not every server has it.
            tables = [*metadata.tables, "embedding_points", "piece_points"]
            return database.distribute(connection, tables)
    except LedgerError:
        raise
    except Exception as error:
        cause = getattr(error, "orig", error)
        raise ServerError(f"the migration failed and was undone: {cause}") from error
