"""Narrow indexes, to find a few of a user's records without reading the rest."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from ledger.domain.knowledge import hash_of
from ledger.domain.slot_keys import hash_key, value_key
from ledger.migrations.shapes import create_index
from ledger.store.states import unpacker
from ledger.wire.beliefs import Belief
from ledger.wire.reminders import Reminder

revision = "0015"
down_revision = "0014"

_OF_USER = "user_id IS NOT NULL"
_NAMING = "project IS NOT NULL AND predicate IN ('name', 'role', 'display_name')"
_INDEXES = (
    ("beliefs", "hash", 8, "ko_key user_id", "ko_key IS NOT NULL"),
    ("beliefs", "named", 9, "subject predicate until valid_to", "ko_traits IS NOT NULL"),
    ("beliefs", "pinned", 10, "user_id until record", f"pinned = 1 AND {_OF_USER}"),
    ("beliefs", "naming", 11, "user_id until", f"{_NAMING} AND {_OF_USER}"),
    ("memories", "pinned", 7, "user_id until record", f"pinned = 1 AND {_OF_USER}"),
    ("reminders", "content", 5, "content_key user_id until dismissed", "content_key IS NOT NULL"),
    ("reminders", "due", 6, "until dismissed due_at", None),
    ("reminders", "user", 2, "user_id until dismissed due_at record", _OF_USER),
)
_VERSION = (
    "tenant_id = :tenant_id AND generation = :generation AND record = :record "
    "AND until = :until AND since <> -1"
)


def upgrade() -> None:
    belief, reminder = unpacker(Belief), unpacker(Reminder)
    _add("beliefs", "ko_key", "ko_traits IS NOT NULL", lambda one: hash_key(hash_of(belief(one))))
    _add("reminders", "content_key", "TRUE", lambda one: value_key(reminder(one).content))
    create_index("events_changing_key", "events", "tenant_id position", "type = 'log.key_changed'")
    op.drop_index("reminders_by_user", "reminders")
    for table, index, mark, columns, only in _INDEXES:
        where = f"since <> -{mark}" + (f" AND {only}" if only else "")
        create_index(f"{table}_by_{index}", table, f"tenant_id generation {columns}", where)


def _add(table: str, column: str, where: str, key_of: Callable[[bytes], int]) -> None:
    op.add_column(table, sa.Column(column, sa.BigInteger()))
    stored = sa.text(
        f"SELECT tenant_id, generation, record, until, state FROM {table} WHERE {where}"
    ).execution_options(yield_per=1000)
    connection = op.get_bind()
    changes: list[dict[str, Any]] = []
    for row in connection.execute(stored).mappings():
        version = dict(row)
        key = key_of(bytes(version.pop("state")))
        changes.append({**version, "key": key})
    if changes:
        connection.execute(sa.text(f"UPDATE {table} SET {column} = :key WHERE {_VERSION}"), changes)
