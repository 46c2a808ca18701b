"""The `ledger erase` command."""

import sys

import click

from ledger.cli.common import json_option, print_json, printable, tenant_option, usage
from ledger.cli.opening import opened


@click.command()
@click.option("--user", help="All that this user owns, all about them, and their keys.")
@click.option("--thread", help="With --user: only this conversation, and what came from it.")
@click.option("--subject", help="Every record about this subject. With --user: only theirs.")
@click.option("--id", "record_id", help="One record.")
@click.option("--again", is_flag=True, help="After a restore: all that was erased before it.")
@click.option("--keep", multiple=True, metavar="ID", help="A record to spare. Repeatable.")
@click.option("--reference", help="A case number to keep in the log. It must not be personal.")
@click.option("--dry-run", is_flag=True, help="List what would be erased.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@tenant_option
@json_option
def erase(
    user: str | None,
    thread: str | None,
    subject: str | None,
    record_id: str | None,
    again: bool,
    keep: tuple[str, ...],
    reference: str | None,
    dry_run: bool,
    yes: bool,
    tenant: str,
    as_json: bool,
) -> None:
    """Erase a user, a subject or a record for good, with all that repeats or follows from it."""
    from ledger.service.audit import erasure, restore
    from ledger.service.engine.databases import place_of
    from ledger.wire.erasure import Erasure, NewErasure

    if thread is not None and user is None:
        raise click.UsageError("--thread needs --user.")
    if [user if subject is None else subject, record_id, again or None].count(None) != 2:
        raise click.UsageError("Give --user, --subject or both, or else --id or --again.")
    if again and (keep or reference is not None):
        raise click.UsageError("--again uses the holds and references of the first erasures.")
    with opened(tenant, check="whole", recover=not again) as (ledger, caller):

        def run(*, dry_run: bool) -> Erasure:
            if again:
                return restore.erase_again(ledger, caller, dry_run=dry_run)
            command = NewErasure(user, subject, record_id, list(keep), reference, dry_run, thread)
            return ledger.run(caller, erasure.erase, command).value

        with usage():
            result = run(dry_run=True)
        if not dry_run:
            if not yes:
                place = printable(place_of(ledger.settings))
                confirm(f"{result.records} records ({result.events} events) from {place}")
            result = run(dry_run=False)
    if as_json:
        print_json(result)
        return
    verb = "Would erase" if dry_run else "Erased"
    summary = f"{verb} {result.records} records ({result.events} events)."
    click.echo("\n".join([*(result.ids or ()), summary]))
    for kept in result.held:
        hold = f"{kept.hold_id} ({printable(kept.reference)})"
        click.echo(f"The hold {hold} keeps {len(kept.ids)} records, which its release erases.")
    for name in result.subscriptions_behind:
        click.echo(f"The subscription {printable(name)} has not yet passed every erasure.")
    if result.scrub_pending:
        warn_of_scrub()


def warn_of_scrub() -> None:
    click.echo(
        "A long reader, or too little free space, keeps the text in the database's files. "
        "A running server will finish when it can; without one, run this again.",
        err=True,
    )


def confirm(what: str) -> None:
    if not sys.stdin.isatty():
        raise click.UsageError(f"This would erase {what} for good. Add --yes to do it.")
    click.confirm(f"Erase {what} for good?", abort=True, err=True)
