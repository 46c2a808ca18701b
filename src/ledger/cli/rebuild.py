"""The `ledger rebuild` command."""

import sys
from itertools import islice
from typing import TYPE_CHECKING

import click

from ledger.cli.common import json_option, print_json, printable, progress_bar, tenant_option, usage
from ledger.cli.opening import opened

if TYPE_CHECKING:
    from ledger.service.engine.callers import Caller
    from ledger.service.engine.ledger import Ledger

_DIFFERENCES_SHOWN = 100


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--check", is_flag=True, help="Only compare with the log; exit 1 if rows differ.")
@tenant_option
@json_option
def rebuild(names: tuple[str, ...], check: bool, tenant: str, as_json: bool) -> None:
    """Rebuild read models from the log, while reads and writes go on.

    Without a NAME, all are rebuilt. An interrupted rebuild resumes where it stopped.
    """
    from ledger.service.engine import rebuilds

    with opened(tenant, check="whole") as (ledger, caller):
        with usage():
            chosen = [rebuilds.named(ledger.catalog, name).name for name in dict.fromkeys(names)]
        chosen = chosen or list(ledger.catalog.projections)
        (_check if check else _rebuild)(ledger, caller, chosen, as_json)


def _rebuild(ledger: "Ledger", caller: "Caller", names: list[str], as_json: bool) -> None:
    from ledger.service.engine import rebuilds

    with progress_bar() as bar:
        task = bar.add_task(names[0] if len(names) == 1 else "read models", total=None)
        for progress in rebuilds.rebuild(ledger, caller, *names):
            bar.update(task, completed=progress.position, total=progress.head)
    position = ledger.run(caller, rebuilds.status).position
    if as_json:
        print_json({"rebuilt": names, "position": position})
    else:
        click.echo(f"Rebuilt {', '.join(names)} up to position {position}.")


def _check(ledger: "Ledger", caller: "Caller", names: list[str], as_json: bool) -> None:
    from ledger.service.engine import rebuilds

    differences = rebuilds.check(ledger, caller, names)
    shown = list(islice(differences, _DIFFERENCES_SHOWN))
    count = len(shown) + sum(1 for _ in differences)
    if as_json:
        print_json({"checked": names, "count": count, "differences": [d._asdict() for d in shown]})
    else:
        for one in shown:
            key = ", ".join(f"{name}={value}" for name, value in one.key.items())
            click.echo(printable(f"{one.table} ({key}): {one.fault}"))
        verdict = f"Rows that differ from the log: {count}. `ledger rebuild` mends them."
        click.echo(verdict if count else f"These match the log: {', '.join(names)}.")
    if count:
        sys.exit(1)
