from pathlib import Path

import click

from ledger.cli.common import (
    json_option,
    opened,
    print_json,
    printable,
    settings,
    tenant_option,
    usage,
)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@tenant_option
@json_option
def backup(file: Path, tenant: str, as_json: bool) -> None:
    """Copy the SQLite database, with every tenant, to a new FILE. Servers can go on.

    To restore it, put it in an empty LEDGER_HOME as ledger.db. The signing key is not in it.
    """
    from ledger.service import backups
    from ledger.service.ledger import SQLITE_FILE

    given = settings()
    if given.database_url is not None:
        raise click.UsageError("This copies SQLite. Back up PostgreSQL with pg_dump.")
    if not (given.home / SQLITE_FILE).exists():
        # Opening would make an empty ledger, and its copy would pass for a backup.
        raise click.ClickException(f"there is no ledger in {given.home}; check LEDGER_HOME")
    with opened(tenant) as (ledger, _caller), usage():
        made = backups.back_up(ledger, file)
    if as_json:
        print_json(made)
    else:
        events = sum(made.positions.values())
        click.echo(printable(f"Copied {events} events to {made.file} ({made.bytes} bytes)."))
