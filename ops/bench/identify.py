"""Whether identify costs the same in a large tenant as in a small one.

The user's records are spread evenly through each log, among those of other users who know the same
people and talk to the same agent. Calls go to the service, so that HTTP hides no difference.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from ledger.service.beliefs import beliefs
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.engine.use_cases import UseCase
from ledger.service.intake import intake
from ledger.service.people import people, reminders
from ledger.settings import Settings
from ledger.wire.beliefs import Assertion, AssertionBatch
from ledger.wire.intake import Submission
from ledger.wire.people import Identification, NewPerson, Rapport
from ledger.wire.reminders import NewReminder
from ops import postgres

MOST = 1.5
BELIEFS = 200

_SHARES = 10
_NOTES = 17
"""With a person's name and role and one slot of its own, a share has 20 beliefs."""

_Command = tuple[UseCase[..., Any], object]


def _share(user: str, turn: int, notes: int) -> Iterator[_Command]:
    subject = f"user:{user}"
    claims = [Assertion(subject=subject, predicate="note", value=[turn, n]) for n in range(notes)]
    yield beliefs.create_many, AssertionBatch(claims)
    person = NewPerson(user_id=user, name=f"Person {turn}", relationship="knows", role="Keeper")
    yield people.register, person
    yield people.record_rapport, Rapport(user_id=user, type="concern", value="late")
    yield reminders.create, NewReminder(user_id=user, content="call back")
    rivals = [
        Assertion(subject=subject, predicate="location", value=town, project=f"p{turn}")
        for town in ("Ghent", "Tartu")
    ]
    yield intake.submit, Submission(agent_id="scout", correlation_id="t", candidates=rivals)


async def _fill(ledger: Ledger, events: int) -> int:
    caller, position, others = ledger.local(DEFAULT_TENANT), 0, 0

    async def write(commands: list[_Command]) -> int:
        replies = await asyncio.gather(*(ledger.run_async(caller, *one) for one in commands))
        return max(reply.position for reply in replies)

    for turn in range(_SHARES):
        position = await write(list(_share("ines", turn, _NOTES)))
        while position < events * (turn + 1) // _SHARES:
            users = range(others, others := others + 5)
            position = await write([one for n in users for one in _share(f"u{n}", turn, 90)])
    return position


def _timer(ledger: Ledger) -> Callable[[], float]:
    caller, command = ledger.local(DEFAULT_TENANT), Identification(user_id="ines", agent_id="scout")

    def milliseconds() -> float:
        start = time.perf_counter()
        user = ledger.run(caller, people.identify, command).value
        took = time.perf_counter() - start
        assert len(user.memories) == BELIEFS
        assert len(user.people) == len(user.conflicts) == len(user.reminders) == _SHARES
        return took * 1000

    return milliseconds


def databases() -> Iterator[tuple[str, str | None]]:
    """Each database's name and server, while that runs."""
    yield "SQLite", None
    if (programs := postgres.find_programs()) is None:
        print("PostgreSQL's programs were not found, so it is left out", file=sys.stderr)
    else:
        with postgres.running(programs) as server:
            yield "PostgreSQL", server.url


def opened(stack: ExitStack, server_url: str | None) -> Ledger:
    """An empty ledger, which goes when the stack closes."""
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    url = server_url and stack.enter_context(postgres.new_database(server_url))
    return stack.enter_context(Ledger(Settings(home=home, database_url=url), CAPABILITIES))


def measure(server_url: str | None, sizes: tuple[int, int], calls: int) -> list[float]:
    """The median for each size. Each has a database of its own, and they take turns."""
    with ExitStack() as stack:
        timers = []
        for events in sizes:
            ledger = opened(stack, server_url)
            print(f"Wrote {asyncio.run(_fill(ledger, events)):,} events", file=sys.stderr)
            timers.append(_timer(ledger))
        turns = [[timer() for timer in timers] for _ in range(calls)]
    return [median(times) for times in zip(*turns, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--calls", type=int, default=300)
    options = parser.parse_args()
    sizes = (options.small, options.large)
    results = {name: measure(url, sizes, options.calls) for name, url in databases()}
    print(f"| Database | {sizes[0]:,} events | {sizes[1]:,} events | Ratio (at most {MOST}) |")
    print("|---|---|---|---|")
    for name, (small, large) in results.items():
        print(f"| {name} | {small:.2f} ms | {large:.2f} ms | {large / small:.2f} |")
    sys.exit(any(large / small > MOST for small, large in results.values()))


if __name__ == "__main__":
    main()
