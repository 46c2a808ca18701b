"""The `ledger embed` command."""

import click

from ledger.cli.common import json_option, print_json, progress_bar, tenant_option
from ledger.cli.opening import opened_or_stand_in


@click.command()
@tenant_option
@json_option
def embed(tenant: str, as_json: bool) -> None:
    """Fetch the embedding model, and embed the memories and beliefs that wait.

    A running server does both by itself.
    """
    from ledger.service.search import embeddings

    count = 0
    with opened_or_stand_in(tenant) as (ledger, caller):
        batches = embeddings.batches(ledger, caller.credential.tenant_id)
        with progress_bar() as bar:
            task = bar.add_task("embeddings", total=None)
            for size in batches:
                count += size
                bar.update(task, completed=count)
    if as_json:
        print_json({"embedded": count})
    else:
        click.echo(f"Embedded {count} records. None is waiting.")
