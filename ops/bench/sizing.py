"""Measure the bytes and rates behind the sizing guide in ops/runbook.md."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine import rebuilds
from ledger.service.engine.databases import SQLITE_FILE
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.process.process_tuning import collect_less_often
from ledger.settings import Settings
from ops import postgres
from ops.bench.fill import fill
from ops.bench.report import Report
from ops.installation import Installation


@click.command(help=__doc__)
@click.option("--events", default=100_000, show_default=True)
def main(events: int) -> None:
    report = Report()
    for name in ("SQLite", "PostgreSQL"):
        report.database = name
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = None
            if name == "PostgreSQL":
                programs = postgres.find_programs()
                server = stack.enter_context(postgres.running(programs, durable=True))
            _measure(report, Installation(home, server and server.url), server, events)
    click.echo(str(report).partition("\n\n")[2])


def _measure(
    report: Report, installation: Installation, server: postgres.Server | None, events: int
) -> None:
    @contextmanager
    def rate(work: str) -> Iterator[None]:
        print(f"{report.database}: {work}", file=sys.stderr)
        started = time.monotonic()
        yield
        per_second = round(events / (time.monotonic() - started), -2)
        report.figure(f"{work}, events a second", f"{per_second:,.0f}")

    def size(what: str, total: float) -> None:
        report.figure(f"{what}, bytes an event", f"{total / events:,.0f}")

    home, url = installation.home, installation.database_url
    with Ledger(Settings(home=home, database_url=url, embedder="none"), CAPABILITIES) as ledger:
        collect_less_often()
        with rate("Writing in batches"):
            fill(ledger, events)
        with rate("Building the Merkle tree"):
            tenant_id = ledger.local(DEFAULT_TENANT).credential.tenant_id
            for projection in ledger.catalog.projections.values():
                if not projection.inline:
                    rebuilds.catch_up(ledger, tenant_id, projection)
        if server is not None:
            with ledger.database.read() as connection:
                [(total,)] = connection.execute("SELECT pg_database_size(current_database())")
    size("Database", total if server else (home / SQLITE_FILE).stat().st_size)
    copy = (server.folder if server else home) / "copy"
    with rate("Backup"):
        if server is None:
            installation.run("backup", copy)
        else:
            server.run("pg_dump", "--dbname", url, "--format=custom", "--file", str(copy))
    size("Backup", copy.stat().st_size)
    for command in ("verify", "rebuild"):
        with rate(f"`ledger {command}`"):
            installation.run(command)


if __name__ == "__main__":
    main()
