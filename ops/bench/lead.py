"""Writing and rebuilding, against earlier releases, the framework's limit and the peer."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import psycopg

from ops.bench import release
from ops.bench.load import Load
from ops.bench.peer import Peer
from ops.bench.report import Report
from ops.bench.stage import Filled, Stage, megabytes
from ops.installation import Installation

_CORE_MODELS = ("beliefs", "signals", "calibration")
_BATCH = 1000


class _Rate(NamedTuple):
    per_second: float


class _Calls(NamedTuple):
    writes: float
    reads: float


class _Rebuild(NamedTuple):
    per_second: float
    peak_megabytes: float


def writes(stage: Stage, report: Report, _events: int) -> None:
    with release.checked_out(release.FIRST_COMMIT) as released:
        ledger, old = Filled(stage, 0, other_tenants=100), Filled(stage, 0, code=released)
        peer = Peer(*stage.place())
        with (
            closing(peer.app),
            stage.limit() as at_limit,
            ledger.serving() as server,
            old.serving() as old_server,
        ):
            limit, single, old_single, spread, peer_single = stage.compare(
                at_limit,
                ledger.settled_work(server, "write"),
                old.settled_work(old_server, "write"),
                ledger.settled_work(server, "write", keys=ledger.keys[1:]),
                lambda: _Rate(peer.single_rate(stage.seconds / 2)),
            )
            [lone] = stage.compare(ledger.settled_work(server, "write", connections=1))
            batches, old_batches, peer_batches = stage.compare(
                ledger.settled_work(server, "batch", size=_BATCH, connections=3),
                old.settled_work(old_server, "batch", size=_BATCH, connections=3),
                lambda: _Rate(peer.batch_rate(stage.seconds) / _BATCH),
            )
    report.at_least("Single assertions, against 1.0.0", _ratio(single, old_single), 1.25)
    report.at_least("Single assertions, against the limit", _ratio(single, limit), 0.5)
    report.at_least("Single assertions, against the peer", _ratio(single, peer_single), (1.8, 6))
    report.at_least("Over 100 tenants, against one", _ratio(spread, single), 0.4)
    report.at_least("Batches of 1,000, against 1.0.0", _ratio(batches, old_batches), 1.4)
    report.at_least("Batches of 1,000, against the peer's", _ratio(batches, peer_batches), 2)
    report.figure("The limit", limit.shown())
    report.figure("Single assertions", single.shown())
    report.figure("A lone writer over HTTP", lone.shown())
    report.figure("Assertions in batches", batches.shown(_BATCH))
    for name, one, many in (
        ("1.0.0", old_single, old_batches),
        ("The peer", peer_single, peer_batches),
    ):
        report.figure(f"{name}: single; batches", _rates(one.per_second, many.per_second * _BATCH))


def embedded(stage: Stage, report: Report, _events: int) -> None:
    """The target halves the gap of 1.0.0's lone writer: 398 a second, to the peer's 1,905."""
    with release.checked_out() as released, closing((peer := Peer(*stage.place())).app):
        new, old, theirs = stage.compare(
            _lone_calls(stage, {}),
            _lone_calls(stage, released),
            lambda: _Rate(peer.single_rate(stage.seconds / 2)),
        )
    report.at_least("A lone embedded write, against the peer", new.writes / theirs.per_second, 0.42)
    report.figure("A lone embedded client: writes; reads of 10 beliefs", _rates(*new))
    report.figure("The same in 1.1.0; the peer's writes", _rates(*old, theirs.per_second))


def rebuild(stage: Stage, report: Report, events: int) -> None:
    with release.checked_out() as released, closing((peer := Peer(*stage.place())).app):
        ledger, old = Filled(stage, events), Filled(stage, events, code=released)
        report.at_most("Bytes on disk per event", _bytes_on_disk(ledger) / events, (900, 1100))
        report.figure("Bytes on disk per event in 1.1.0", f"{_bytes_on_disk(old) / events:,.0f}")
        new, before, core, reading = stage.compare(
            lambda: _rebuild(ledger),
            lambda: _rebuild(old),
            lambda: _rebuild(ledger, *_CORE_MODELS),
            lambda: _Rate(peer.read_rate(events)),
        )
    report.at_least("Rebuilding all read models, against 1.1.0", _ratio(new, before), 1.4)
    report.at_least("Rebuilding three, against the peer only reading", _ratio(core, reading), 0.5)
    report.at_most(f"Memory of a rebuild of {events:,} events, in MB", new.peak_megabytes, 300)
    report.figure("Rebuilding; in 1.1.0", _rates(new.per_second, before.per_second))
    report.figure("Rebuilding three; the peer reading", _rates(core.per_second, reading.per_second))


def _lone_calls(stage: Stage, code: dict[str, str]) -> Callable[[], _Calls]:
    env = Installation(*stage.place()).env | code
    command = [sys.executable, "-P", Path(__file__).with_name("lone.py"), str(stage.seconds)]
    return lambda: _Calls(*map(float, subprocess.check_output(command, env=env).split()))


def _rebuild(ledger: Filled, *models: str) -> _Rebuild:
    """The whole command: starting, filling the new generations and clearing the old ones."""
    started, peak = time.monotonic(), 0.0
    command = [*ledger.program, "rebuild", *models]
    with subprocess.Popen(command, env=ledger.env, stdout=sys.stderr) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):
                peak = megabytes(process.pid)
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError("the rebuild failed")
    return _Rebuild(ledger.events / (time.monotonic() - started), peak)


def _bytes_on_disk(ledger: Filled) -> int:
    if ledger.database_url is None:
        return sum(path.stat().st_size for path in ledger.home.glob("ledger.db*"))
    with psycopg.connect(ledger.database_url) as connection:
        return connection.execute("SELECT pg_database_size(current_database())").fetchall()[0][0]


def _ratio(one: Load | _Rate | _Rebuild, other: Load | _Rate | _Rebuild) -> float:
    return one.per_second / other.per_second


def _rates(*per_second: float) -> str:
    return "; ".join(f"{rate:,.0f}/s" for rate in per_second)
