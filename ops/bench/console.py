"""Time the console's pages on a small log and on a large one, for docs/design/performance.md."""

import asyncio
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click
import httpx

from ledger.server import create_site
from ledger.service.access import keys
from ledger.service.beliefs import beliefs
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine import rebuilds
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.process.process_tuning import collect_less_often
from ledger.settings import Settings
from ledger.wire.beliefs import BeliefQuery
from ledger.wire.keys import NewKey
from ops import postgres
from ops.bench.fill import fill

_SMALL_EVENTS = 10_000
_ROUNDS = 7
_PAGES = {
    "Overview": "",
    "Overview in the past": "?as_of={past}",
    "Subjects": "/subjects",
    "Subjects, searched for a name that none has": "/subjects?q=nobody",
    "Users": "/users",
    "A user": "/user?id=u7",
    "A subject": "/subject?name=item:7",
    "A subject in the past": "/subject?name=item:7&as_of={past}",
    "A belief": "/beliefs/{belief}",
    "Signals": "/signals?user=u7",
    "Decisions": "/decisions",
    "Decisions, with a filter that none passes": "/decisions?question=none",
    "A decision": "/decisions/d7",
    "Calibration": "/calibration",
    "Calibration in the past": "/calibration?as_of={past}",
    "Conflicts": "/conflicts",
    "Log": "/log",
    "Log, with a filter that no event passes": "/log?text=nothing",
    "Status": "/status",
}


@click.command(help=__doc__)
@click.option("--events", default=1_000_000, show_default=True, help="The size of the large log.")
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), default="sqlite")
@click.option("--keep", type=Path, help="A folder in which SQLite logs are kept for the next run.")
def main(events: int, database: str, keep: Path | None) -> None:
    with ExitStack() as stack:
        folder, server = keep or Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if database == "postgres":
            server = stack.enter_context(postgres.running(postgres.find_programs()))
        times = []
        for size in (_SMALL_EVENTS, events):
            url = server and stack.enter_context(postgres.new_database(server.url))
            settings = Settings(home=folder / str(size), database_url=url, embedder="none")
            with Ledger(settings, CAPABILITIES) as ledger:
                collect_less_often()
                if not ledger.run(ledger.local(DEFAULT_TENANT), rebuilds.status).value.position:
                    fill(ledger, size)
                times.append(asyncio.run(_measure(ledger)))
    click.echo(f"| Page | {_SMALL_EVENTS:,} events | {events:,} events | Ratio |")
    click.echo("| --- | --- | --- | --- |")
    for name in _PAGES:
        small, large = (one[name] for one in times)
        click.echo(f"| {name} | {small:.0f} ms | {large:.0f} ms | {large / small:.1f} |")


async def _measure(ledger: Ledger) -> dict[str, float]:
    """The median of several, in milliseconds, through the whole application but no socket.

    SQLite works in this process, so there processor time is taken, which other work disturbs less.
    """
    clock = time.perf_counter if ledger.settings.database_url else time.process_time
    caller = ledger.local(DEFAULT_TENANT)
    key = ledger.run(caller, keys.create, NewKey(role="auditor")).value.key
    middle = ledger.run(caller, rebuilds.status).value.position // 2
    [belief] = ledger.run(
        caller, beliefs.query, BeliefQuery(as_of_position=middle, limit=1)
    ).value.items
    transport, taken = httpx.ASGITransport(create_site(ledger)), {name: [] for name in _PAGES}
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
        await client.post("/console/sign-in", data={"key": key})
        for name, path in _PAGES.items():
            address = "/console" + path.format(past=belief.recorded_at.text, belief=belief.id)
            for _ in range(_ROUNDS):
                started = clock()
                (await client.get(address)).raise_for_status()
                taken[name].append(1000 * (clock() - started))
    return {name: median(times) for name, times in taken.items()}


if __name__ == "__main__":
    main()
