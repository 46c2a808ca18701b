"""Memories and the search indexes."""

from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index, create_record_table, create_table

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    create_record_table(
        "memories",
        columns="thread text?, project text?, active int, pinned int",
        indexes={"thread": "thread record", "project": "project record"},
        links=True,
    )
    create_record_table("links", links=True)
    create_record_table("recalls")
    of_memory = "tenant_id int, generation int, memory int"
    create_table("memory_accesses", key=f"{of_memory}, recall int", columns="accessed_at int")
    create_table("memory_strengths", key=of_memory, columns="accesses int, gain_millionths int")
    create_table("memory_associations", key=f"{of_memory}, other int", columns="millionths int")
    create_table("embeddings", key="tenant_id int, model text, record int", columns="vector bytes")
    create_index("embeddings_by_record", "embeddings", "tenant_id record", "record > 0")
    if op.get_bind().dialect.name == "postgresql":
        _use_pgvector()


def _use_pgvector() -> None:
    """Where it is missing, older than 0.8 or not this role's to create, search is exact instead."""
    connection = op.get_bind()
    with suppress(sa.exc.DBAPIError), connection.begin_nested():
        op.execute("CREATE EXTENSION IF NOT EXISTS vector")
        version = connection.exec_driver_sql(
            "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
        ).scalar_one()
        if tuple(map(int, version.split(".")[:2])) >= (0, 8):
            op.execute(
                "CREATE TABLE embedding_points (tenant_id bigint, record bigint, "
                'model text COLLATE "C", user_id text COLLATE "C", point halfvec(384) NOT NULL, '
                "PRIMARY KEY (tenant_id, record, model))"
            )
            op.execute(
                "CREATE INDEX embedding_points_by_point ON embedding_points "
                "USING hnsw (point halfvec_ip_ops)"
            )
