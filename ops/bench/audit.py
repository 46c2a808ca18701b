"""Move a log from SQLite to PostgreSQL with the real commands, and measure each of them.

Exits 1 if a command takes 300 MB, or if verify does under 100,000 events a second.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click

from ops import postgres
from ops.installation import Installation

MOST_MEGABYTES = 300
LEAST_VERIFIED_A_SECOND = 100_000


def fill_home(home: Path, events: int) -> None:
    from ledger.service.capabilities import CAPABILITIES
    from ledger.service.engine.ledger import Ledger
    from ledger.settings import Settings
    from ops.bench.fill import fill

    with Ledger(Settings(home=home, database_url=None), CAPABILITIES) as ledger:
        fill(ledger, events)


def measure(installation: Installation, *arguments: object) -> tuple[float, float, float]:
    """Seconds, seconds of the command's own CPU, and its peak resident megabytes."""
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        command = [*installation.program, *map(str, arguments)]
        process = subprocess.Popen(command, env=installation.env, stdout=output, stderr=output)
        _pid, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            raise click.ClickException(output.read().decode())
    unit = 1 if sys.platform == "darwin" else 1024
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6


@click.command(help=__doc__)
@click.option("--events", default=1_000_000, show_default=True, help="A multiple of 1,000.")
def main(events: int) -> None:
    programs, missed = postgres.find_programs(), []
    if programs is None:
        raise click.ClickException("this needs PostgreSQL's programs")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(postgres.running(programs, durable=True)).url
        source, copy = (Installation(folder / name, None) for name in ("source", "copy"))
        moved, file = Installation(folder / "moved", url), folder / "log.jsonl"
        # In another process, because a child's peak memory starts from its parent's.
        filler = multiprocessing.Process(target=fill_home, args=(source.home, events))
        filler.start()
        filler.join()
        if filler.exitcode:
            raise click.ClickException("the log could not be filled")
        click.echo(
            "| Command | Seconds | CPU seconds | Events a second | Peak MB |\n" + "|---" * 5 + "|"
        )
        for name, installation, arguments in [
            ("First `checkpoint`, which builds the tree", source, ["checkpoint"]),
            ("`export`, SQLite", source, ["export", "--output", file]),
            ("`verify FILE`", source, ["verify", file]),
            ("`verify`, SQLite", source, ["verify"]),
            ("`import`, SQLite", copy, ["import", file]),
            ("`import`, PostgreSQL", moved, ["import", file]),
            ("`export` with its first checkpoint, PostgreSQL", moved, ["export", "--output", file]),
        ]:
            seconds, cpu, megabytes = measure(installation, *arguments)
            rate = events / seconds
            click.echo(f"| {name} | {seconds:.1f} | {cpu:.1f} | {rate:,.0f} | {megabytes:.0f} |")
            too_slow = name == "`verify FILE`" and rate < LEAST_VERIFIED_A_SECOND
            missed += [name] if too_slow or megabytes >= MOST_MEGABYTES else []
    if missed:
        raise click.ClickException(f"missed a target: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
