"""The `ledger reclassify` command."""

import click

from ledger.cli.common import json_option, print_json, print_table, tenant_option
from ledger.cli.opening import opened_runner


@click.command()
@click.option("--dry-run", is_flag=True, help="Show what would move, and write nothing.")
@tenant_option
@json_option
def reclassify(dry_run: bool, tenant: str, as_json: bool) -> None:
    """Give projects to knowledge objects that have none.

    One moves only if its words point clearly to one project. With LEDGER_URL and LEDGER_API_KEY,
    it works on that server.
    """
    from ledger.service.knowledge import knowledge_search
    from ledger.wire.common import Scoped

    with opened_runner(tenant) as runner:
        if dry_run:
            moves = runner.run(knowledge_search.proposals, Scoped()).items
        else:
            moves = runner.run(knowledge_search.reclassify, Scoped()).items
    if as_json:
        print_json({"dry_run": dry_run, "moved": moves})
        return
    if moves:
        rows = [(one.subject, one.predicate, one.project, ", ".join(one.words)) for one in moves]
        print_table(None, ["Subject", "Predicate", "Project", "Because of"], rows)
    click.echo(f"{'Would move' if dry_run else 'Moved'}: {len(moves)}.")
