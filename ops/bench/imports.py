"""Time and peak memory of `ledger import`, for each format, against beliefs in CSV."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ops import postgres

_TEXT = "Prefers a window seat on long flights, and has said so {} times"


def _beliefs(rows: int) -> Iterator[str]:
    yield "subject,predicate,value,valid_from"
    yield from (f'user:{n % 5000},note,"{_TEXT.format(n)}",2025-03-04' for n in range(rows))


def _decisions(rows: int) -> Iterator[str]:
    yield "id,question,choice,confidence,decided_at,correct"
    yield from (f"d{n},refund,yes,0.{n % 97},2025-03-{n % 28 + 1:02},{n % 2}" for n in range(rows))


def _mem0(rows: int) -> Iterator[str]:
    yield '{"results": ['
    for n in range(rows):
        row = {"id": f"{n:036}", "memory": _TEXT.format(n), "user_id": f"u{n % 5000}"}
        yield "," * bool(n) + json.dumps(row | {"created_at": "2025-03-04T09:30:00-08:00"})
    yield "]}"


def _mcp_memory(rows: int) -> Iterator[str]:
    """An entity makes three beliefs, so a quarter as many make as many records."""
    for n in range(rows // 4):
        entity = {"name": f"e{n}", "entityType": "person", "observations": [_TEXT.format(n), "Tea"]}
        yield json.dumps({"type": "entity", **entity})
        yield json.dumps({"type": "relation", "from": f"e{n}", "to": "e0", "relationType": "knows"})


def _cognitive_memory(rows: int) -> Iterator[str]:
    for n in range(rows):
        memory = {"id": f"{n:036}", "content": _TEXT.format(n), "createdAt": 1741080600000 + n}
        link = {"type": "link", "a": f"{n - 1:036}", "b": f"{n - 2:036}", "strength": 0.4}
        yield json.dumps(link if n % 4 == 3 else {"type": "memory", "memory": memory})


FORMATS = {
    make.__name__[1:].replace("_", "-"): make
    for make in (_beliefs, _decisions, _mem0, _mcp_memory, _cognitive_memory)
}


def _run(path: Path, env: dict[str, str]) -> tuple[int, float, float, int]:
    """Records imported, seconds, seconds of CPU, and peak MB."""
    command, start = [sys.executable, "-m", "ledger", "import", path, "--json"], time.monotonic()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"importing {path.name} failed")
    seconds, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    return json.loads(output)["imported"], seconds, cpu, usage.ru_maxrss // 1024


@click.command(help=__doc__)
@click.argument("formats", nargs=-1, type=click.Choice(list(FORMATS)))
@click.option("--rows", default=100_000, show_default=True)
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), default="sqlite")
def main(formats: tuple[str, ...], rows: int, database: str) -> None:
    click.echo("| Format | Seconds | CPU seconds | CPU, to the first | Peak MB | CPU, again |")
    first = None
    for name in formats or FORMATS:
        with ExitStack() as stack:
            home = Path(stack.enter_context(TemporaryDirectory()))
            env = {key: text for key, text in os.environ.items() if not key.startswith("LEDGER_")}
            env["LEDGER_HOME"] = str(home)
            if database == "postgres":
                server = postgres.running(postgres.find_programs(), durable=True)
                env["LEDGER_DATABASE_URL"] = stack.enter_context(server).url
            with (home / name).open("w") as file:
                file.writelines(f"{line}\n" for line in FORMATS[name](rows))
            count, seconds, cpu, peak = _run(home / name, env)
            repeated, _, again, _ = _run(home / name, env)
        if (count, repeated) != (rows, 0):
            raise click.ClickException(f"{name}: imported {count}, then {repeated}")
        first = first or cpu
        click.echo(
            f"| {name} | {seconds:.0f} | {cpu:.1f} | {cpu / first:.1f} | {peak} | {again:.1f} |"
        )


if __name__ == "__main__":
    main()
