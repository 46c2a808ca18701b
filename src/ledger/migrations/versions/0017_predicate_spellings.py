"""Keys that are equal for a predicate's spellings, which differ in case or white space."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from ledger.domain.core.likeness import folded_text
from ledger.domain.slot_keys import slot_key, span_key_of

revision = "0017"
down_revision = "0016"

_VERSION = (
    "tenant_id = :tenant_id AND generation = :generation AND record = :record "
    "AND until = :until AND since <> -1"
)


def upgrade() -> None:
    beliefs = _respelt(
        "beliefs", "predicate", "user_id, agent_id, project, valid_from, valid_to, hides_slot"
    )
    for row in beliefs:
        # Tenant knowledge has an empty `user_id`.
        key = slot_key(row["user_id"] or None, row["project"], row["predicate"])
        row["slot_key"] = key
        row["hides_slot"] = None if row["hides_slot"] is None else key
        row["span_key"] = span_key_of(key, row["agent_id"], row["valid_from"], row["valid_to"])
    _update("beliefs", ("slot_key", "hides_slot", "span_key"), beliefs)

    declared = _respelt("predicates", "name", "since")
    _update("predicates", ("name",), [row | {"name": folded_text(row["name"])} for row in declared])


def _respelt(table: str, name: str, others: str) -> list[dict[str, Any]]:
    """The versions whose `name` column changes when it is folded."""
    stored = sa.text(
        f"SELECT tenant_id, generation, record, until, {name}, {others} FROM {table}"
    ).execution_options(yield_per=1000)
    rows = op.get_bind().execute(stored).mappings()
    return [dict(row) for row in rows if folded_text(row[name]) != row[name]]


def _update(table: str, columns: tuple[str, ...], rows: list[dict[str, Any]]) -> None:
    if rows:
        changes = ", ".join(f"{column} = :{column}" for column in columns)
        op.get_bind().execute(sa.text(f"UPDATE {table} SET {changes} WHERE {_VERSION}"), rows)
