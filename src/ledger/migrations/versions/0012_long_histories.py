"""What keeps a slot's, a chain's or a user's long history out of the cost of a call."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from ledger.domain.chains import Move, follow
from ledger.domain.ids import position_in
from ledger.domain.slot_keys import span_key_of, value_key
from ledger.migrations.shapes import create_index, create_table

revision = "0012"
down_revision = "0011"

_CHUNK_EVENTS = 1000
_INDEXES = (
    ("beliefs", "span", 7, "span_key subject until valid_from"),
    ("decisions", "user", 2, "user_id decided_at record"),
    ("outcomes", "user", 2, "user_id observed_at record"),
    ("intake_items", "newest", 7, "user_id record"),
    ("relationships", "to", 4, "to_subject until record"),
    ("relationships", "newest", 5, "from_subject until record"),
    ("reminders", "newest", 3, "user_id until dismissed record"),
    ("reminders", "about", 4, "about_subject"),
    ("signals", "open", 3, "user_id until resolved type"),
    ("signals", "about", 4, "about_subject user_id occurred_at"),
)
_OF_TENANT = "tenant_id = :tenant"
_VERSIONS = f"{_OF_TENANT} AND generation = :generation AND since <> -1"


def upgrade() -> None:
    place = "tenant_id int, generation int"
    create_table("chain_links", key=f"{place}, record int, chain int, joined_at int")
    create_table(
        "chain_moves",
        key=f"{place}, chain int, position int",
        columns="record int, old_record int?, new_record int?",
    )
    op.add_column("beliefs", sa.Column("span_key", sa.BigInteger()))
    for tenant, head, generations in _run("SELECT tenant_id, position, generations FROM tenants"):
        _fill(tenant, head)
        built = json.dumps({**json.loads(generations), "chains": [0, 1]})
        _run(
            f"UPDATE tenants SET generations = :built WHERE {_OF_TENANT}",
            tenant=tenant,
            built=built,
        )
    for table, index, mark, columns in _INDEXES:
        name, first = f"{table}_by_{index}", columns.split()[0]
        present = (
            f" AND {first} IS NOT NULL" if first in ("span_key", "user_id", "about_subject") else ""
        )
        op.drop_index(name, table, if_exists=True)
        create_index(name, table, f"tenant_id generation {columns}", f"since <> -{mark}{present}")


def _fill(tenant: int, head: int) -> None:
    stored = _run(f"SELECT DISTINCT generation FROM beliefs WHERE {_OF_TENANT}", tenant=tenant)
    chains: dict[int, int] = {}
    for after in range(0, head, _CHUNK_EVENTS):
        span = {"tenant": tenant, "after": after, "upto": after + _CHUNK_EVENTS}
        events = _run(
            f"SELECT position, record, type, body FROM events WHERE {_OF_TENANT} "
            "AND position > :after AND position <= :upto AND body IS NOT NULL "
            "AND substr(type, 1, 7) = 'belief.' ORDER BY position",
            **span,
        )
        bodies = {position: _read(body) for position, _, _, body in events}
        links, placed = follow(
            (_move(at, record, kind, bodies[at]) for at, record, kind, _ in events), chains
        )
        _insert("chain_links", [(tenant, 0, *link) for link in links])
        _insert("chain_moves", [(tenant, 0, chain, *move) for chain, move in placed])
        for (generation,) in stored:
            _set_keys(span | {"generation": generation}, bodies)


def _read(body: bytes) -> dict[str, Any]:
    """A body that was tampered with must not keep the ledger shut: `verify` is to name it."""
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError):
        return {}


def _move(position: int, record: int, kind: str, body: dict[str, Any]) -> Move:
    if kind in ("belief.superseded", "belief.corrected"):
        return Move(position, record, record, position_in(body.get("superseded_by", ""), "bel"))
    if kind == "belief.asserted" and (old := body.get("supersedes") or body.get("restates")):
        return Move(position, record, position_in(old, "bel"), record)
    return Move(position, record, None, None)


def _set_keys(span: dict[str, int], bodies: dict[int, dict[str, Any]]) -> None:
    changes = []
    for record, until, old_key, *interval in _run(
        "SELECT record, until, value_key, slot_key, agent_id, valid_from, valid_to FROM beliefs "
        f"WHERE {_VERSIONS} AND record > :after AND record <= :upto",
        **span,
    ):
        value, scaled = value_key(bodies.get(record, {}).get("value")), span_key_of(*interval)
        if (value, scaled) != (old_key, None):
            changes.append({**span, "record": record, "until": until, "v": value, "s": scaled})
    if changes:
        update = "UPDATE beliefs SET value_key = :v, span_key = :s"
        where = f"WHERE {_VERSIONS} AND record = :record AND until = :until"
        op.get_bind().execute(sa.text(f"{update} {where}"), changes)


def _insert(table: str, rows: Sequence[Sequence[int | None]]) -> None:
    if rows:
        marks = ", ".join(f":c{place}" for place in range(len(rows[0])))
        named = [{f"c{place}": value for place, value in enumerate(row)} for row in rows]
        op.get_bind().execute(sa.text(f"INSERT INTO {table} VALUES ({marks})"), named)


def _run(sql: str, **parameters: object) -> Sequence[Any]:
    result = op.get_bind().execute(sa.text(sql), parameters)
    return result.all() if result.returns_rows else []
