"""The `ledger backup` command."""

from pathlib import Path

import click

from ledger.cli.common import json_option, print_json, printable, settings, tenant_option, usage
from ledger.cli.opening import opened


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@tenant_option
@json_option
def backup(file: Path, tenant: str, as_json: bool) -> None:
    """Copy the SQLite database, with every tenant, to a new FILE. Servers can go on.

    To restore it, put it in an empty LEDGER_HOME as ledger.db. The signing key is not in it.
    """
    from ledger.service.operations import backups

    if settings().database_url is not None:
        raise click.UsageError("This copies SQLite. Back up PostgreSQL with pg_dump.")
    with opened(tenant, check="whole") as (ledger, _caller), usage():
        made = backups.back_up(ledger, file)
    if as_json:
        print_json(made)
    else:
        events = sum(made.positions.values())
        click.echo(printable(f"Copied {events} events to {made.file} ({made.bytes} bytes)."))
