"""An agent's turn, beside release 1.1.0 and mem0: it adds two messages, and then gets context."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ops.bench import locomo, memora, release, stores
from ops.bench.report import Report
from ops.bench.sides import Mem0, Side, mem0_installed
from ops.bench.stage import Stage
from ops.installation import Installation

SHORT, USUAL, LONG = 200, 2000, 20_000
_WARM_UP_TURNS, _TIMED_TURNS = 5, 40
_USER = "ines"
_SIDE = [sys.executable, "-P", Path(__file__).with_name("turn_side.py")]

_Message = dict[str, str]


class Turn(NamedTuple):
    """A user's message and its reply, which are added, and the user's next, which is the query."""

    thread: str
    messages: list[_Message]
    query: str


class Times(NamedTuple):
    """In milliseconds. `cpu` is that of the whole process for each turn, with its jobs."""

    first_context: float
    turn: float
    cpu: float


def turn(stage: Stage, report: Report, _events: int) -> None:
    history, turns = chat()
    with release.checked_out() as released:
        starts = {
            (name, size): _ledger(stage, code, history[-size:])
            for size in (SHORT, USUAL, LONG)
            for name, code in (("now", {}), ("1.1.0", released))
            if name == "now" or size != SHORT
        }
        if report.database == "SQLite":
            starts["mem0", USUAL] = _mem0(stage, history[-USUAL:])
        rounds = [_round(starts, turns) for _ in range(stage.rounds)]

    def ratio(figure: str, side: tuple[str, int], other: tuple[str, int]) -> float:
        return median(getattr(run[side], figure) / getattr(run[other], figure) for run in rounds)

    usual = ("now", USUAL)
    work = f"A turn at {USUAL:,} stored turns, against"
    report.at_most(f"{work} 1.1.0", ratio("turn", usual, ("1.1.0", USUAL)), 0.5)
    if ("mem0", USUAL) in starts:
        report.at_most(f"{work} mem0", ratio("turn", usual, ("mem0", USUAL)), 0.6)
    for more, fewer in (USUAL, SHORT), (LONG, USUAL):
        growth = ratio("turn", ("now", more), ("now", fewer))
        report.at_most(f"A turn at {more:,} stored turns, against {fewer:,}", growth, 1.5)
    first = ratio("first_context", ("now", LONG), ("1.1.0", LONG))
    report.at_most(f"The first context at {LONG:,} turns, against 1.1.0", first, 0.5)
    for name, size in starts:
        times = map(median, zip(*(run[name, size] for run in rounds), strict=True))
        shown = "; ".join(f"{ms:.1f} ms" for ms in times)
        report.figure(f"First context; a turn; its CPU: {name}, at {size:,} turns", shown)


def chat() -> tuple[list[_Message], list[Turn]]:
    """One user's history, and the turns that follow it.

    Both end with Memora's month. Its weeks and LoCoMo's chats come before, each a year earlier.
    """
    chats = [*locomo.read(locomo.DEFAULT_FILE), *memora.read(memora.DEFAULT_FILE)]
    messages = [
        _message(said, name, own[0]["speaker"], years_before)
        for years_before, (name, own, _questions) in reversed([*enumerate(reversed(chats))])
        for said in own
    ]
    turns: list[Turn] = []
    end = len(messages) - 1
    while len(turns) < _WARM_UP_TURNS + _TIMED_TURNS:
        said, reply, query = messages[end - 2 : end + 1]
        if [said["role"], reply["role"], query["role"]] == ["user", "assistant", "user"]:
            pair = [_without_thread(said), _without_thread(reply)]
            turns.insert(0, Turn(said["thread"], pair, query["content"]))
            end -= 1
        end -= 1
    return messages[:end][-LONG:], turns


def _message(said: dict[str, str], name: str, first_speaker: str, years_before: int) -> _Message:
    role = said["speaker"]
    if role not in ("user", "assistant"):
        role = "user" if role == first_speaker else "assistant"
    time = datetime.fromisoformat(said["occurred_at"]) - timedelta(days=365 * years_before)
    return {
        "role": role,
        "content": said["content"],
        "occurred_at": time.isoformat().replace("+00:00", "Z"),
        "thread": f"{name}, {said['thread']}",
    }


def _without_thread(message: _Message) -> _Message:
    return {name: value for name, value in message.items() if name != "thread"}


def _round(
    starts: dict[tuple, Callable[[ExitStack], Side]], turns: list[Turn]
) -> dict[tuple, Times]:
    """Each side starts anew from its filled store. Then each turn goes to every side in order."""
    with ExitStack() as stack:
        sides, firsts = {}, {}
        for name, start in starts.items():
            sides[name] = side = start(stack)
            side.call("newcomer", "load_model")
            side.call(_USER, "context", turns[0].messages[0]["content"])
            firsts[name] = side.seconds
            side.wait_until_idle()
        for given in turns[:_WARM_UP_TURNS]:
            for side in sides.values():
                side.call(_USER, "turn", given)
        cpu_before = {name: side.cpu_seconds for name, side in sides.items()}
        seconds = {name: [] for name in sides}
        for given in turns[_WARM_UP_TURNS:]:
            for name, side in sides.items():
                if not side.call(_USER, "turn", given):
                    raise RuntimeError(f"{name} found nothing for {given.query}")
                seconds[name].append(side.seconds)
                side.wait_until_idle()
        return {
            name: Times(
                1000 * firsts[name],
                1000 * median(seconds[name]),
                1000 * (side.cpu_seconds - cpu_before[name]) / _TIMED_TURNS,
            )
            for name, side in sides.items()
        }


def _ledger(
    stage: Stage, code: dict[str, str], history: list[_Message]
) -> Callable[[ExitStack], Side]:
    """Gives what starts a ledger on a copy of a store that has this history."""

    def side(stack: ExitStack, place: stores.Place, *arguments: object) -> Side:
        env = Installation(*place).env | release.with_these_benchmarks(code)
        del env["LEDGER_EMBEDDER"]
        return Side(stack, [*_SIDE, *arguments], env)

    def fill(place: stores.Place) -> None:
        print(f"Storing {len(history):,} turns", file=sys.stderr)
        by_thread = groupby(history, lambda message: message["thread"])
        threads = [(thread, [*map(_without_thread, own)]) for thread, own in by_thread]
        with ExitStack() as stack:
            side(stack, place, stage.keep / "vectors.db").call(_USER, "fill", threads)

    name = f"turns-{_digest(history)}-{release.COMMIT if code else stores.format_name()}"
    copy = stores.kept(stage, name, fill)
    return lambda stack: side(stack, copy(stack))


def _mem0(stage: Stage, history: list[_Message]) -> Callable[[ExitStack], Side]:
    python = mem0_installed(stage.keep / "mem0")

    def fill(place: stores.Place) -> None:
        with ExitStack() as stack:
            Mem0(stack, python, place[0]).call(_USER, "add", [*map(_without_thread, history)])

    copy = stores.kept(stage, f"turns-{_digest(history)}-mem0", fill)
    return lambda stack: Mem0(stack, python, copy(stack)[0])


def _digest(history: list[_Message]) -> str:
    return sha256(repr(history).encode()).hexdigest()[:8]
