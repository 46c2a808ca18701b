"""How long the hook takes to store a turn, beside `ledger --help`. Exits 1 above three times."""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

_MOST_RATIO = 3
_ANSWER = "The orders are in PostgreSQL, and the password is hunter22. " * 40


def _seconds(arguments: list[str], env: dict[str, str], event: object = None) -> float:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "ledger", *arguments],
        input=json.dumps(event).encode(),
        env=env,
        capture_output=True,
        check=True,
    )
    if b"systemMessage" in done.stdout:
        raise click.ClickException(done.stdout.decode())
    return time.perf_counter() - started


def _measure(name: str, env: dict[str, str], rounds: int) -> float:
    """It waits after each round, so that the next is not timed beside the sender."""
    helps, stores = [], []
    for number in range(rounds):
        event = {"hook_event_name": "Stop", "session_id": "s", "cwd": "/shop"}
        event["last_assistant_message"] = f"{number}. {_ANSWER}"
        helps.append(_seconds(["--help"], env))
        stores.append(_seconds(["hook"], env, event))
        subprocess.run(
            [sys.executable, "-m", "ledger", "hook", "send"], env=env, capture_output=True
        )
    waiting = len(list(Path(env["LEDGER_HOME"]).glob("outbox/*/*.json")))
    help_seconds, store_seconds = statistics.median(helps), statistics.median(stores)
    ratio = store_seconds / help_seconds
    times = f"--help {help_seconds:.3f} s, storing {store_seconds:.3f} s"
    click.echo(f"{name}: {times}, ratio {ratio:.2f}; {waiting} of {rounds} turns wait")
    return ratio


@click.command(help=__doc__)
@click.option("--rounds", default=15, show_default=True, help="Measurements behind each median.")
def main(rounds: int) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith("LEDGER_")}
    with tempfile.TemporaryDirectory() as folder, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        away = {"LEDGER_URL": f"http://127.0.0.1:{unused.getsockname()[1]}", "LEDGER_API_KEY": "k"}
        ratios = [
            _measure("A local ledger", {**env, "LEDGER_HOME": f"{folder}/local"}, rounds),
            _measure(
                "A server that is down", {**env, **away, "LEDGER_HOME": f"{folder}/away"}, rounds
            ),
        ]
    sys.exit(max(ratios) > _MOST_RATIO)


if __name__ == "__main__":
    main()
