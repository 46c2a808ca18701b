"""Measure the tables of docs/design/performance.md. Exits 1 if a target is missed."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from ops import postgres
from ops.bench import lead, speed, storage, turn, webhooks
from ops.bench.report import Report
from ops.bench.stage import Stage

PARTS = {
    part.__name__: part
    for part in (
        turn.turn,
        *(storage.disk, storage.backlog, storage.retention, storage.edits),
        *(lead.writes, lead.embedded, lead.rebuild),
        webhooks.webhooks,
        *(speed.reads, speed.size, speed.footprint, speed.embedding),
    )
}
_WITH_WRK = {"writes", "reads", "size", "footprint", "embedding"}
DATABASES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--database", type=click.Choice(list(DATABASES)), help="[default: both]")
@click.option("--events", default=1_000_000, show_default=True, help="The size of the large log.")
@click.option("--seconds", default=3, show_default=True, help="The length of each measurement.")
@click.option("--rounds", default=3, show_default=True, help="Measurements behind each median.")
@click.option("--keep", type=Path, help="A folder for mem0, vectors and stores, to use again.")
def main(
    parts: tuple[str, ...],
    database: str | None,
    events: int,
    seconds: int,
    rounds: int,
    keep: Path | None,
) -> None:
    programs, report = postgres.find_programs(), Report()
    if programs is None and database != "sqlite":
        raise click.ClickException("this needs PostgreSQL's programs")
    if not shutil.which("wrk") and _WITH_WRK.intersection(parts or PARTS):
        raise click.ClickException("this needs wrk")
    scratch = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    keep = (keep or Path(scratch)).resolve()
    keep.mkdir(parents=True, exist_ok=True)
    for name in [database] if database else DATABASES:
        report.database = DATABASES[name]
        for part in parts or PARTS:
            click.echo(f"{report.database}: {part}", err=True)
            with ExitStack() as stack:
                url = None
                if name == "postgres":
                    url = stack.enter_context(postgres.running(programs, durable=True)).url
                PARTS[part](Stage(stack, url, seconds, rounds, keep), report, events)
    click.echo(report)
    sys.exit(1 if report.missed else 0)


main()
