"""The vectors of the pieces of long texts. They are made behind the writes, as all vectors are."""

from alembic import op

from ledger.migrations.shapes import create_index, create_table

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    key = "tenant_id int, model text, record int"
    create_table("embedding_pieces", key=key, columns="vectors bytes")
    create_index("embedding_pieces_by_record", "embedding_pieces", "tenant_id record", "record > 0")
    connection = op.get_bind()
    if connection.dialect.name != "postgresql":
        return
    if connection.exec_driver_sql("SELECT to_regclass('embedding_points')").scalar():
        op.execute(
            "CREATE TABLE piece_points (tenant_id bigint, record bigint, "
            'model text COLLATE "C", user_id text COLLATE "C", point halfvec(384) NOT NULL, '
            "piece bigint, PRIMARY KEY (tenant_id, record, model, piece))"
        )
        op.execute(
            "CREATE INDEX piece_points_by_point ON piece_points USING hnsw (point halfvec_ip_ops)"
        )
