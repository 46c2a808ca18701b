import json
import sys
from itertools import count

import click

from ops import postgres
from ops.faults.bugs import BUGS
from ops.faults.run import run


@click.command()
@click.argument("database", type=click.Choice(["sqlite", "postgres"]))
@click.option("--faults", default=200, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--only", multiple=True, metavar="FAULT", help="Only this kind. Repeatable.")
@click.option("--plant", type=click.Choice(list(BUGS)), help="A bug that the run should find.")
def main(database: str, faults: int, seed: int, only: tuple[str, ...], plant: str | None) -> None:
    """Write through two servers while things break. Exit 1 if a promise was broken."""
    programs = postgres.find_programs() if database == "postgres" else None
    if database == "postgres" and programs is None:
        raise click.ClickException("PostgreSQL was not found; set LEDGER_TEST_POSTGRES_BIN")
    numbers = count(1)

    def progress(name: str) -> None:
        click.echo(f"{next(numbers)}/{faults} {name}", err=True)

    report = run(programs, faults, seed, bug=plant, only=only, progress=progress)
    click.echo(json.dumps(vars(report), indent=2))
    sys.exit(bool(report.findings))


if __name__ == "__main__":
    main()
