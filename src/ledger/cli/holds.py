"""The commands for legal holds."""

import sys

import click

from ledger.cli.common import json_option, print_json, print_table, tenant_option, usage
from ledger.cli.erase import warn_of_scrub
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
    columns = ["id", "reference", "user_id", "subject", "ids", "recorded_at"]
    columns.append("released_at" if released else "awaiting_erasure")
    print_table(None, columns, ([getattr(hold, name) for name in columns] for hold in found))


@holds.command()
@click.argument("hold_id", metavar="ID")
@click.option("--dry-run", is_flag=True, help="List what the release would erase.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@tenant_option
@json_option
def release(hold_id: str, dry_run: bool, yes: bool, tenant: str, as_json: bool) -> None:
    """Release a hold, and erase for good what erasures spared for it."""
    from ledger.service.audit import hold_releases

    with opened(tenant) as (ledger, caller), usage():
        due = ledger.run(caller, hold_releases.preview, hold_id).value
        warning = f"The release erases {due.records} records that an erasure spared for this hold."
        if dry_run:
            if as_json:
                print_json(due)
            else:
                click.echo("\n".join([*(due.ids or ()), warning]))
            return
        if due.records:
            click.echo(warning, err=True)
            # A script is not asked: the erasure itself was confirmed.
            if sys.stdin.isatty() and not yes:
                click.confirm("Release the hold?", abort=True, err=True)
        hold = ledger.run(caller, hold_releases.release, hold_id).value
    if as_json:
        print_json(hold)
        return
    click.echo(f"Released {hold.id}." + (f" Erased {hold.erased} records." if hold.erased else ""))
    if hold.scrub_pending:
        warn_of_scrub()
