"""The log and the operational tables. Read models add theirs to the same metadata."""

from typing import Any

import sqlalchemy as sa

from ledger.store.db.sql import BYTES, INTEGER, TEXT

metadata = sa.MetaData()

_Kind = sa.types.TypeEngine[Any]


def key(name: str, kind: _Kind = INTEGER) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def required(name: str, kind: _Kind = INTEGER) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def optional(name: str, kind: _Kind = INTEGER) -> sa.Column[Any]:
    return sa.Column(name, kind)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(
        name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition
    )


tenants = sa.Table(
    "tenants",
    metadata,
    key("tenant_id"),
    required("name", TEXT),
    required("position"),
    required("recorded_at"),
    required("access_epoch"),
    required("secret", BYTES),
    required("generations", TEXT),
    required("unscrubbed_since"),
)

IS_KEY_CHANGE = "type = 'log.key_changed'"
BY_TYPE = "version <> 0"
"""Always true. Only a statement that states it can use the index of types."""

events = sa.Table(
    "events",
    metadata,
    key("tenant_id"),
    key("position"),
    required("record"),
    required("type", TEXT),
    required("version"),
    required("recorded_at"),
    required("body_hash", BYTES),
    optional("salt", BYTES),
    optional("body", BYTES),
    # A record's first event is found by its position.
    partial_index("events_by_record", "tenant_id", "record", where="record <> position"),
    partial_index("events_changing_key", "tenant_id", "position", where=IS_KEY_CHANGE),
    partial_index("events_by_type", "tenant_id", "type", "position", where=BY_TYPE),
)

builds = sa.Table(
    "builds",
    metadata,
    key("tenant_id"),
    key("name", TEXT),
    key("generation"),
    required("version"),
    required("position"),
    required("state", TEXT),
    optional("error", TEXT),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    key("tenant_id"),
    key("id", TEXT),
    required("secret_hash", BYTES),
    required("role", TEXT),
    optional("user_id", TEXT),
    optional("agent_id", TEXT),
    required("created_at"),
    optional("expires_at"),
    optional("revoked_at"),
)

receipts = sa.Table(
    "receipts",
    metadata,
    key("tenant_id"),
    key("key_hash", TEXT),
    required("expires_at"),
    required("position"),
    required("created"),
    optional("user_id", TEXT),
    optional("request_hash", TEXT),
    optional("reply", BYTES),
)

receipt_records = sa.Table(
    "receipt_records",
    metadata,
    key("tenant_id"),
    key("record"),
    key("key_hash", TEXT),
    key("expires_at"),
)

tombstones = sa.Table("tombstones", metadata, key("tenant_id"), key("hash", TEXT))

leases = sa.Table(
    "leases",
    metadata,
    key("name", TEXT),
    required("holder", TEXT),
    required("expires_at"),
)
