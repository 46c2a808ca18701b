"""The `ledger migrate` command."""

import click

from ledger.cli.common import json_option, print_json, progress_bar, tenant_option
from ledger.cli.opening import opened_to_migrate


@click.command()
@tenant_option
@json_option
def migrate(tenant: str, as_json: bool) -> None:
    """Set up the database, or bring it and its read models up to this release.

    On Citus, it also distributes the tables by tenant.
    """
    from ledger.service.engine import rebuilds
    from ledger.service.operations import cluster

    with opened_to_migrate(tenant) as (ledger, _caller):
        if moved := cluster.distribute(ledger):
            click.echo(f"Distributed {len(moved)} tables by tenant.", err=True)
        rebuilds.begin_upgrades(ledger)
        for group in rebuilds.passes(rebuilds.waiting(ledger)):
            with progress_bar() as bar:
                task = bar.add_task(", ".join(build.name for build in group))
                for progress in rebuilds.work_on(ledger, *group):
                    bar.update(task, completed=progress.position, total=progress.head)
    if as_json:
        print_json({"previous": ledger.migrated_from, "revision": ledger.revision})
    elif ledger.migrated_from == ledger.revision:
        click.echo(f"The database is up to date, at revision {ledger.revision}.")
    else:
        click.echo(f"The database is now at revision {ledger.revision}.")
