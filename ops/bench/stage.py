"""What the speed benchmarks run on: filled ledgers with real servers, and paired measurements."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from ledger.service.access import keys
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import Ledger
from ledger.settings import Settings
from ledger.wire.keys import NewKey
from ops import postgres
from ops.bench.fill import SUBJECTS_PER_THOUSAND
from ops.bench.load import Load, load
from ops.installation import Installation, Process, wait_until

# Each release has its own `fill`, and builds a ledger in its own way.
_FILL = """
import gc, sys
from ledger.settings import Settings
from ops.bench import fill
gc.set_threshold(50_000)
wiring = [fill.CAPABILITIES] if hasattr(fill, "CAPABILITIES") else []
with fill.Ledger(Settings(), *wiring) as ledger:
    fill.fill(ledger, int(sys.argv[1]))
"""


class Stage:
    """One database server's share of a run. `server_url` is None for SQLite.

    keep: a folder for what the next run can use again.
    """

    def __init__(
        self,
        stack: ExitStack,
        server_url: str | None,
        seconds: int,
        rounds: int,
        keep: Path | None = None,
    ) -> None:
        self.seconds = seconds
        self.rounds = rounds
        self.server_url = server_url
        self.keep = keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._stack = stack

    def place(self, stack: ExitStack | None = None) -> tuple[Path, str | None]:
        """An empty folder and an empty database. They last as long as the stack, or the stage."""
        stack, url = stack or self._stack, self.server_url
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        return home, url and stack.enter_context(postgres.new_database(url))

    def compare(self, *sides: Callable[[], Any]) -> list[Any]:
        """Run the sides in turn, several times, so that drift hits all alike. Gives medians.

        Each side gives a named tuple of figures.
        """
        runs = [[side() for side in sides] for _ in range(self.rounds)]
        return [
            side[0]._make(map(median, zip(*side, strict=True))) for side in zip(*runs, strict=True)
        ]

    @contextmanager
    def limit(self) -> Iterator[Callable[[], Load]]:
        port, env = postgres.free_port(), Installation(*self.place()).env
        server = Process([sys.executable, "-m", "ops.bench.limit", str(port)], env, port)
        try:
            server.wait_until_ready()
            yield lambda: load(server.url, ["none"], "write", self.seconds)
        finally:
            server.stop()


class Filled(Installation):
    """The default tenant has `events` events, and its key is the first of `keys`.

    code: the variables that choose another release, which then fills and runs it.
    """

    def __init__(
        self, stage: Stage, events: int, other_tenants: int = 0, code: dict[str, str] | None = None
    ) -> None:
        print(f"Writing {events:,} events", file=sys.stderr)
        super().__init__(*stage.place())
        self.env |= code or {}
        self.events = events
        self.subjects = events // 1000 * SUBJECTS_PER_THOUSAND
        self._seconds = stage.seconds
        subprocess.run([sys.executable, "-c", _FILL, str(events)], env=self.env, check=True)
        self.keys = [self.key()]
        if other_tenants:
            with Ledger(
                Settings(home=self.home, database_url=self.database_url), CAPABILITIES
            ) as ledger:
                for number in range(other_tenants):
                    caller = ledger.local(f"t{number}", create=True)
                    made = ledger.run(caller, keys.create, NewKey(role="admin"))
                    self.keys.append(made.value.key)

    def client(self, server: Process) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.keys[0]}"}
        return httpx.Client(base_url=server.url, headers=headers, trust_env=False)

    def wait_for_tree(self, server: Process, tenant_keys: Sequence[str] = ()) -> None:
        """The Merkle tree follows behind. It gives way to requests, so these are few."""

        def is_built() -> bool:
            time.sleep(1)
            statuses = (
                client.get("/v1/status", headers={"Authorization": f"Bearer {key}"}).json()
                for key in tenant_keys or self.keys[:1]
            )
            return all(s["projections"]["tree"]["position"] >= s["position"] for s in statuses)

        with self.client(server) as client:
            wait_until(is_built, "the Merkle tree", seconds=900)

    def settled_work(self, server: Process, kind: str, **options: object) -> Callable[[], Load]:
        """As `work`, and then waits, so that no catching up slows the side that runs next."""
        work = self.work(server, kind, **options)

        def run() -> Load:
            measured = work()
            self.wait_for_tree(server, options.get("keys", ()))
            return measured

        return run

    def work(self, server: Process, kind: str, **options: object) -> Callable[[], Load]:
        chosen = options.pop("keys", self.keys[:1])
        options = {"size": self.subjects} | options
        return lambda: load(server.url, chosen, kind, self._seconds, **options)


def megabytes(pid: int, field: str = "VmHWM") -> float:
    """The peak, or with `Pss` the present share, of one process's memory. Linux only."""
    source = "smaps_rollup" if field == "Pss" else "status"
    text = Path(f"/proc/{pid}/{source}").read_text()
    return int(text.partition(f"\n{field}:")[2].split()[0]) / 1024


def family(pid: int) -> list[int]:
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return [pid, *(one for child in children for one in family(child))]
