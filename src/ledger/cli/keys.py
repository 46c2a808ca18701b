"""The commands for API keys."""

from typing import TYPE_CHECKING

import click

from ledger.cli.common import TimeType, json_option, print_json, print_table, tenant_option, usage
from ledger.cli.opening import opened

if TYPE_CHECKING:
    from ledger.service.engine.callers import Caller
    from ledger.service.engine.ledger import Ledger
    from ledger.wire.keys import Key, Role
    from ledger.wire.time import Time


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@tenant_option
@click.option(
    "--role",
    type=click.Choice(["reader", "writer", "auditor", "admin"]),
    default="writer",
    show_default=True,
)
@click.option("--user", help="Bind the key to this user.")
@click.option("--agent", help="Bind the key to this agent.")
@click.option("--expires-at", type=TimeType(), help="A date or an RFC 3339 time.")
@json_option
def create(
    tenant: str,
    role: "Role",
    user: str | None,
    agent: str | None,
    expires_at: "Time | None",
    as_json: bool,
) -> None:
    """Make a key, and its tenant if that is new. Prints only the key."""
    from ledger.service.access import keys
    from ledger.wire.keys import NewKey

    command = NewKey(role=role, user_id=user, agent_id=agent, expires_at=expires_at)
    with opened(tenant, create=True) as (ledger, caller), usage():
        key = ledger.run(caller, keys.create, command).value
    if as_json:
        print_json(key)
    else:
        click.echo(key.key)


@keys.command("list")
@tenant_option
@json_option
def list_(tenant: str, as_json: bool) -> None:
    """List a tenant's keys, without their secrets."""
    with opened(tenant) as (ledger, caller):
        found = every_key(ledger, caller)
    if as_json:
        print_json({"items": found})
        return
    columns = ["id", "role", "user_id", "agent_id", "created_at", "expires_at", "revoked_at"]
    print_table(None, columns, ([getattr(key, name) for name in columns] for key in found))


@keys.command()
@click.argument("key")
@tenant_option
@json_option
def revoke(key: str, tenant: str, as_json: bool) -> None:
    """Revoke a key, given by its id or as itself."""
    from ledger.service.access import keys
    from ledger.service.engine.callers import key_id_of

    with opened(tenant) as (ledger, caller):
        revoked = ledger.run(caller, keys.revoke, key_id_of(key) or key).value
    if as_json:
        print_json(revoked)
    else:
        click.echo(f"Revoked {revoked.id}.")


def every_key(ledger: "Ledger", caller: "Caller") -> list["Key"]:
    from ledger.service.access import keys
    from ledger.wire.keys import KeyQuery

    page = ledger.run(caller, keys.query, KeyQuery()).value
    found = page.items
    while page.next_cursor is not None:
        page = ledger.run(caller, keys.query, KeyQuery(cursor=page.next_cursor)).value
        found += page.items
    return found
