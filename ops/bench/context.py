"""What context costs for a user with thousands of values of one predicate.

An agent's scope must check each shared belief for one of its own that hides it. That check has to
stay cheap however full the slot is.
"""

import sys
import time
from contextlib import ExitStack
from statistics import median

from ledger.service.beliefs import beliefs
from ledger.service.engine.ledger import DEFAULT_TENANT, Ledger
from ledger.service.search import context
from ledger.wire.beliefs import Assertion, AssertionBatch
from ledger.wire.context import ContextQuery
from ops.bench.identify import databases, opened

BELIEFS = 5000
MOST = 1.5

_CALLS = 15


def measure(ledger: Ledger) -> list[float]:
    """Median milliseconds without an agent and with one."""
    caller = ledger.local(DEFAULT_TENANT)
    notes = [Assertion(subject="user:ines", predicate="note", value=n) for n in range(BELIEFS)]
    for start in range(0, BELIEFS, 1000):
        ledger.run(caller, beliefs.create_many, AssertionBatch(notes[start : start + 1000]))

    def milliseconds(agent_id: str | None) -> float:
        start = time.perf_counter()
        found = ledger.run(caller, context.build, ContextQuery(user_id="ines", agent_id=agent_id))
        assert len(found.value.ids) + found.value.omitted == BELIEFS
        return (time.perf_counter() - start) * 1000

    turns = [[milliseconds(None), milliseconds("scout")] for _ in range(_CALLS)]
    return [median(times) for times in zip(*turns, strict=True)]


def main() -> None:
    print(f"| Database | No agent | An agent's scope | Ratio (at most {MOST}) |\n|---|---|---|---|")
    ratios = []
    for name, server_url in databases():
        with ExitStack() as stack:
            plain, scoped = measure(opened(stack, server_url))
        ratios.append(scoped / plain)
        print(f"| {name} | {plain:.0f} ms | {scoped:.0f} ms | {ratios[-1]:.2f} |")
    sys.exit(max(ratios) > MOST)


if __name__ == "__main__":
    main()
