"""Decisions by `automated`, and in the order in which they were resolved."""

import json

import sqlalchemy as sa
from alembic import op

from ledger.migrations.shapes import create_index

revision = "0013"
down_revision = "0012"

_MARKED = sa.text(
    "UPDATE decisions SET automated = 1 WHERE tenant_id = :tenant_id AND generation = :generation "
    "AND record = :record AND since <> -1"
)


def upgrade() -> None:
    """The values serve until the read model is rebuilt. Release 1.0.0 wrote states as JSON."""
    op.add_column("decisions", sa.Column("automated", sa.BigInteger()))
    op.add_column("decisions", sa.Column("resolved_position", sa.BigInteger()))
    op.execute(
        "UPDATE decisions SET automated = 0, "
        "resolved_position = CASE WHEN correct_for_user IS NOT NULL THEN since END"
    )
    create_index(
        "decisions_by_resolution",
        "decisions",
        "tenant_id generation resolved_position",
        "since <> -6 AND resolved_position IS NOT NULL",
    )
    firsts = sa.text(
        "SELECT tenant_id, generation, record, state FROM decisions WHERE since = record"
    ).execution_options(yield_per=1000)
    connection = op.get_bind()
    automated = [
        {"tenant_id": tenant_id, "generation": generation, "record": record}
        for tenant_id, generation, record, state in connection.execute(firsts)
        if json.loads(bytes(state))["automated"]
    ]
    if automated:
        connection.execute(_MARKED, automated)
