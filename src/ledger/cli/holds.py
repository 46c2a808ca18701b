"""The commands for legal holds."""

import click

from ledger.cli.common import json_option, print_json, print_table, tenant_option, usage
from ledger.cli.opening import opened


@click.group()
def holds() -> None:
    """Place, list and release legal holds."""


@holds.command()
@click.option("--user", help="All that this user owns and all about them, later records too.")
@click.option("--subject", help="Every record about this subject, later ones too.")
@click.option("--id", "ids", multiple=True, help="One record. Repeatable.")
@click.option("--reference", required=True, help="The matter, such as a case number.")
@tenant_option
@json_option
def place(
    user: str | None,
    subject: str | None,
    ids: tuple[str, ...],
    reference: str,
    tenant: str,
    as_json: bool,
) -> None:
    """Keep records from erasure, retention and consolidation. Prints the hold's id."""
    from ledger.domain.core.inputs import from_values
    from ledger.service.audit import holds
    from ledger.wire.holds import NewHold

    if [user, subject, ids or None].count(None) != 2:
        raise click.UsageError("Give exactly one of --user, --subject and --id.")
    given = {"reference": reference, "user_id": user, "subject": subject, "ids": list(ids)}
    with opened(tenant) as (ledger, caller), usage():
        hold = ledger.run(caller, holds.create, from_values(NewHold, given)).value
    if as_json:
        print_json(hold)
    else:
        click.echo(hold.id)


@holds.command("list")
@click.option("--released", is_flag=True, help="Those that no longer stand.")
@tenant_option
@json_option
def list_(released: bool, tenant: str, as_json: bool) -> None:
    """List the standing holds, newest first."""
    from ledger.service.audit import holds
    from ledger.wire.holds import HoldQuery

    query, found = HoldQuery(released=released), []
    with opened(tenant) as (ledger, caller):
        while True:
            page = ledger.run(caller, holds.query, query).value
            found += page.items
            query.cursor = page.next_cursor
            if query.cursor is None:
                break
    if as_json:
        print_json({"items": found})
        return
    columns = ["id", "reference", "user_id", "subject", "ids", "recorded_at", "released_at"]
    print_table(None, columns, ([getattr(hold, name) for name in columns] for hold in found))


@holds.command()
@click.argument("hold_id", metavar="ID")
@tenant_option
@json_option
def release(hold_id: str, tenant: str, as_json: bool) -> None:
    """Release a hold. What it kept from an erasure stays until that is erased anew."""
    from ledger.service.audit import holds

    with opened(tenant) as (ledger, caller), usage():
        hold = ledger.run(caller, holds.release, hold_id).value
    if as_json:
        print_json(hold)
    else:
        click.echo(f"Released {hold.id}.")
