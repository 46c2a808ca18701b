"""Citus: every tenant's rows in one shard of each table, and all those shards on one node."""

import sqlalchemy as sa

IS_INSTALLED = "SELECT count(*) FROM pg_extension WHERE extname = 'citus'"

_LOCAL_TABLES = sa.text(
    "SELECT c.relname, EXISTS (SELECT 1 FROM pg_index WHERE indrelid = c.oid AND indisprimary) "
    "FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = 'tenant_id' "
    "WHERE c.relkind = 'r' AND c.relnamespace = current_schema()::regnamespace "
    "AND c.relname = ANY(:names) "
    "AND c.oid NOT IN (SELECT logicalrelid FROM pg_dist_partition WHERE partmethod = 'h') "
    "ORDER BY c.relname <> 'tenants', c.relname"
)

# A distributed table can have no trigger. Grants leave only `salt` and `body` open to change,
# and the constraint allows those only to be blanked.
_LOG_GUARDS = (
    "DROP TRIGGER events_no_delete ON events",
    "DROP TRIGGER events_no_update ON events",
    "ALTER TABLE events ADD CONSTRAINT events_append_only CHECK (CASE WHEN body IS NULL "
    "THEN salt IS NULL AND left(type, 4) <> 'log.' "
    "ELSE sha256(salt || body) IS NOT DISTINCT FROM body_hash END)",
)
_LOG_GRANTS = (
    "REVOKE UPDATE, DELETE, TRUNCATE ON events FROM CURRENT_USER",
    "GRANT UPDATE (salt, body) ON events TO CURRENT_USER",
)


def distribute(connection: sa.Connection, names: list[str]) -> list[str]:
    """Distribute those of the tables that have a tenant and are still local, and name them."""
    execute = connection.exec_driver_sql
    if not execute(IS_INSTALLED).scalar():
        return []
    tables = connection.execute(_LOCAL_TABLES, {"names": names}).all()
    execute("SET LOCAL citus.multi_shard_modify_mode = 'sequential'")
    for name, has_key in tables:
        for statement in _LOG_GUARDS if name == "events" else ():
            execute(statement)
        if not has_key:
            # Without this, a shard cannot move while it is being written to.
            execute(f"ALTER TABLE {name} REPLICA IDENTITY FULL")
        beside = "none" if name == "tenants" else "tenants"
        execute(
            f"SELECT create_distributed_table('{name}', 'tenant_id', colocate_with => '{beside}')"
        )
        # The coordinator would keep a copy of the old rows, where no erasure reaches.
        execute(f"SELECT truncate_local_data_after_distributing_table('{name}')")
        for statement in _LOG_GRANTS if name == "events" else ():
            execute(statement)
    return [name for name, _has_key in tables]
