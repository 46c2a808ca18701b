"""Erasure must know every table. A new one fails here until `tests/cases` fills it.

Erasing a user must then empty it, unless it is listed as having no personal data. A `RecordTable`
takes part through its `subjects` and `links`, and any other table of a read model through its
projection's `forget`.
"""

import sqlalchemy as sa

from ledger.service.engine import rebuilds
from ledger.store.db.schema import metadata
from tests.cases import MARKER, USER, World

WITHOUT_PERSONAL_DATA = {
    "agents": "definitions for the whole tenant",
    "applied_notes": "times and kinds of notes",
    "builds": "names of read models, and positions",
    "ended_sessions": "hashes and times",
    "import_expiries": "positions and times",
    "leases": "names of jobs",
    "memory_uses": "positions and times",
    "origins": "the log's name, its public key and a checkpoint",
    "predicates": "declarations for the whole tenant",
    "retention_rules": "kinds and days, for the whole tenant",
    "subscriptions": "their names, positions and keyed hashes",
    "tenants": "the tenant's name and head",
    "tombstones": "keyed hashes",
    "tree_tiles": "hashes of headers",
    "turn_tombstones": "keyed hashes and places",
    "webhooks": "receivers of the whole tenant, and their secrets",
}
KEEPS_ITS_ROWS = {
    "api_keys": "the admin's key stays",
    "events": "headers stay",
    "receipts": "the key's hash stays, so that a retry gets 410",
}


def contents(api):
    """Every row of the tenant, by table."""
    with api.ledger.database.read() as connection:
        return {
            name: connection.run(sa.select(table).where(table.c.tenant_id == api.tenant_id))
            for name, table in metadata.tables.items()
            if "tenant_id" in table.c
        }


def test_erasing_a_user_leaves_nothing_of_them_in_any_table(api):
    World(api)
    for projection in api.ledger.catalog.projections.values():
        if not projection.inline:
            rebuilds.catch_up(api.ledger, api.tenant_id, projection)
    before = contents(api)
    personal = set(metadata.tables) - set(WITHOUT_PERSONAL_DATA)
    assert {name for name in personal if not before.get(name)} == set()

    api.post("/v1/erasures", {"user_id": USER})

    after = contents(api)
    for name, rows in after.items():
        assert MARKER not in repr(rows), name
        assert f"'{USER}'" not in repr(rows) and f'"{USER}"' not in repr(rows), name
    assert {name for name in personal - set(KEEPS_ITS_ROWS) if after[name]} == set()
