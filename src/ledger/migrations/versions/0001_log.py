"""The log, its guards, and the operational tables."""

from alembic import op

from ledger.migrations.shapes import create_index, create_table

revision = "0001"
down_revision = None

_REFUSAL = "the log is append-only"
_HEADER = ("tenant_id", "position", "record", "type", "version", "recorded_at", "body_hash")
_NOT_AN_ERASURE = " OR ".join(
    [
        *(f"NEW.{column} <> OLD.{column}" for column in _HEADER),
        "NEW.salt IS NOT NULL OR NEW.body IS NOT NULL OR substr(OLD.type, 1, 4) = 'log.'",
    ]
)


def upgrade() -> None:
    create_table(
        "tenants",
        key="tenant_id int",
        columns="name text, position int, recorded_at int, access_epoch int, secret bytes, "
        "generations text, unscrubbed_since int",
    )
    create_table(
        "events",
        key="tenant_id int, position int",
        columns="record int, type text, version int, recorded_at int, body_hash bytes, "
        "salt bytes?, body bytes?",
    )
    create_index("events_by_record", "events", "tenant_id record", "record <> position")
    create_table(
        "builds",
        key="tenant_id int, name text, generation int",
        columns="version int, position int, state text, error text?",
    )
    create_table(
        "api_keys",
        key="tenant_id int, id text",
        columns="secret_hash bytes, role text, user_id text?, agent_id text?, created_at int, "
        "expires_at int?, revoked_at int?",
    )
    create_table(
        "receipts",
        key="tenant_id int, key_hash text",
        columns="expires_at int, position int, created int, user_id text?, request_hash text?, "
        "reply bytes?",
    )
    create_table("receipt_records", key="tenant_id int, record int, key_hash text, expires_at int")
    create_table("tombstones", key="tenant_id int, hash text")
    create_table("leases", key="name text", columns="holder text, expires_at int")
    if op.get_bind().dialect.name == "sqlite":
        _guard_sqlite()
    else:
        _guard_postgres()


def _guard_sqlite() -> None:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
    op.execute(f"CREATE TRIGGER events_no_delete BEFORE DELETE ON events {refuse}")
    op.execute(
        f"CREATE TRIGGER events_no_update BEFORE UPDATE ON events WHEN {_NOT_AN_ERASURE} {refuse}"
    )
    # INSERT OR REPLACE deletes a row without running the delete trigger.
    op.execute(
        "CREATE TRIGGER events_no_replace BEFORE INSERT ON events WHEN EXISTS "
        "(SELECT 1 FROM events WHERE tenant_id = NEW.tenant_id AND position = NEW.position) "
        + refuse
    )


def _guard_postgres() -> None:
    op.execute(
        "CREATE FUNCTION refuse_log_change() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"
    )
    refuse = "EXECUTE FUNCTION refuse_log_change()"
    op.execute(f"CREATE TRIGGER events_no_delete BEFORE DELETE OR TRUNCATE ON events {refuse}")
    op.execute(
        "CREATE TRIGGER events_no_update BEFORE UPDATE ON events FOR EACH ROW "
        f"WHEN ({_NOT_AN_ERASURE}) {refuse}"
    )
