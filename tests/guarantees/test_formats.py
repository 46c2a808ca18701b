"""What is stored is permanent."""

from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from ledger.store.db.schema import metadata
from ledger.wire.codec import decode, encode
from ops.wiring import CATALOG

GOLDEN = Path(__file__).parents[1] / "golden" / "events"


def test_every_event_type_has_golden_bytes_and_none_is_dropped():
    known = {f"{kind}.v{version}.jsonl" for kind, version in CATALOG.events}
    assert {path.name for path in GOLDEN.iterdir()} == known


@pytest.mark.parametrize(("kind", "version"), sorted(CATALOG.events))
def test_golden_bytes_are_read_whole_and_written_the_same(kind, version):
    bodies = (GOLDEN / f"{kind}.v{version}.jsonl").read_bytes().splitlines()
    assert bodies
    for body in bodies:
        assert encode(decode(CATALOG.events[kind, version], body)) == body


def test_the_migrations_make_the_schema_that_the_code_declares(site):
    def is_declared(_object, name, kind, _reflected, declared):
        return kind != "table" or declared is not None or name in metadata.tables

    with site.ledger.database.migration() as connection:
        context = MigrationContext.configure(connection, opts={"include_object": is_declared})
        assert compare_metadata(context, metadata) == []
        if connection.dialect.name == "sqlite":
            # A statement picks its index by that index's condition, which Alembic ignores.
            stored = dict(connection.execute(sa.text("SELECT name, sql FROM sqlite_master")).all())
            for table in metadata.tables.values():
                for index in table.indexes:
                    declared = sa.schema.CreateIndex(index).compile(dialect=connection.dialect)
                    assert stored[index.name] == str(declared)
