"""Shares, signing keys, OAuth grants and MCP sessions."""

from ledger.migrations.shapes import create_record_table, create_table

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    create_record_table(
        "shares",
        columns="recipient text, revoked int",
        indexes={"recipient": "recipient until"},
        links=True,
    )
    create_record_table(
        "signing_keys", columns="public_key text", indexes={"key": "public_key until"}
    )
    create_table(
        "oauth_grants",
        key="tenant_id int, id text",
        columns="key_id text, user_id text, client_id text, request text?, voucher_hash bytes, "
        "spent_hash bytes?, expires_at int, access_hash bytes?, access_expires_at int?",
    )
    create_table(
        "mcp_sessions",
        key="tenant_id int, id text",
        columns="user_id text, expires_at int, state bytes",
    )
