"""pgvector's index of the embeddings. The table exists only where the server had the extension."""

import sqlalchemy as sa

from ledger.store.database import Connection

DIMENSIONS = 384

_POINT = f"CAST(:point AS halfvec({DIMENSIONS}))"
_OF_MODEL = "FROM embedding_points WHERE tenant_id = :tenant AND model = :model"

INSERT = sa.text(
    f"INSERT INTO embedding_points VALUES (:tenant, :record, :model, :user, {_POINT}) "
    "ON CONFLICT DO NOTHING"
)
DELETE_MODEL = sa.text(f"DELETE {_OF_MODEL}")
DELETE_RECORDS = sa.text(
    "DELETE FROM embedding_points WHERE tenant_id = :tenant AND record = ANY(:records)"
)
# Adding 0 keeps the planner from the approximate index.
_EXACT = sa.text(
    f"SELECT record {_OF_MODEL} AND record = ANY(:records) "
    f"ORDER BY (point <#> {_POINT}) + 0 LIMIT :count"
)
_APPROXIMATE = sa.text(
    f"SELECT record {_OF_MODEL} "
    "AND (CAST(:user AS text) IS NULL OR user_id IS NULL OR user_id = :user) "
    f"ORDER BY point <#> {_POINT} LIMIT :count"
)
_USE_THE_INDEX = (
    "SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), "
    "set_config('hnsw.ef_search', '100', true), set_config('enable_sort', 'off', true)"
)


def available(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql" and bool(
        connection.execute("SELECT to_regclass('embedding_points')")[0][0]
    )


def among(
    connection: Connection, tenant_id: int, model: str, point: str, records: list[int], count: int
) -> list[int]:
    """The nearest of these records, exactly."""
    rows = connection.run(
        _EXACT, tenant=tenant_id, model=model, point=point, records=records, count=count
    )
    return [record for (record,) in rows]


def near(
    connection: Connection, tenant_id: int, model: str, point: str, user_id: str | None, count: int
) -> list[int]:
    """About the nearest records that this user may see. The caller must check that it does."""
    connection.execute(_USE_THE_INDEX)
    rows = connection.run(
        _APPROXIMATE, tenant=tenant_id, model=model, point=point, user=user_id, count=count
    )
    connection.execute("SET LOCAL enable_sort TO DEFAULT")
    return [record for (record,) in rows]
