"""pgvector's indexes of the embeddings. They exist only where the server had the extension."""

import sqlalchemy as sa

from ledger.store.db.database import Connection

DIMENSIONS = 384
STARTS, PIECES = TABLES = ("embedding_points", "piece_points")

_POINT = f"CAST(:point AS halfvec({DIMENSIONS}))"
_OF_MODEL = "WHERE tenant_id = :tenant AND model = :model"
_VALUES = f":tenant, :record, :model, :user, {_POINT}"

INSERT = sa.text(f"INSERT INTO {STARTS} VALUES ({_VALUES}) ON CONFLICT DO NOTHING")
INSERT_PIECE = sa.text(f"INSERT INTO {PIECES} VALUES ({_VALUES}, :piece) ON CONFLICT DO NOTHING")
_DELETE_MODEL = [sa.text(f"DELETE FROM {table} {_OF_MODEL}") for table in TABLES]
_DELETE_RECORDS = [
    sa.text(f"DELETE FROM {table} WHERE tenant_id = :tenant AND record = ANY(:records)")
    for table in TABLES
]
# The aggregate also keeps the planner from the approximate index.
_EXACT = {
    table: sa.text(
        f"SELECT record FROM {table} {_OF_MODEL} AND record = ANY(:records) "
        f"GROUP BY record ORDER BY min((point <#> {_POINT}) + 0) LIMIT :count"
    )
    for table in TABLES
}
_APPROXIMATE = {
    table: sa.text(
        f"SELECT record FROM {table} {_OF_MODEL} "
        "AND (CAST(:user AS text) IS NULL OR user_id IS NULL OR user_id = :user) "
        f"ORDER BY point <#> {_POINT} LIMIT :count"
    )
    for table in TABLES
}
_USE_THE_INDEX = (
    "SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), "
    "set_config('hnsw.ef_search', '100', true), set_config('enable_sort', 'off', true)"
)


def available(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql" and bool(
        connection.execute("SELECT to_regclass('embedding_points')")[0][0]
    )


def among(
    connection: Connection,
    tenant_id: int,
    model: str,
    table: str,
    point: str,
    records: list[int],
    count: int,
) -> list[int]:
    """The nearest of these records, exactly."""
    rows = connection.run(
        _EXACT[table], tenant=tenant_id, model=model, point=point, records=records, count=count
    )
    return [record for (record,) in rows]


def near(
    connection: Connection,
    tenant_id: int,
    model: str,
    table: str,
    point: str,
    user_id: str | None,
    count: int,
) -> list[int]:
    """The records of about the nearest points. The caller must check that the user sees them."""
    connection.execute(_USE_THE_INDEX)
    rows = connection.run(
        _APPROXIMATE[table], tenant=tenant_id, model=model, point=point, user=user_id, count=count
    )
    connection.execute("SET LOCAL enable_sort TO DEFAULT")
    return [record for (record,) in rows]


def delete_model(connection: Connection, tenant_id: int, model: str) -> None:
    for statement in _DELETE_MODEL if available(connection) else ():
        connection.run(statement, tenant=tenant_id, model=model)


def delete_records(connection: Connection, tenant_id: int, records: list[int]) -> None:
    for statement in _DELETE_RECORDS if available(connection) else ():
        connection.run(statement, tenant=tenant_id, records=records)
