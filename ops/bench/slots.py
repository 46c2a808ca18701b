"""Work on one subject and predicate with 10,000 values, against the same with 1,000."""

import argparse
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from statistics import median

from ledger.service.beliefs import beliefs
from ledger.service.engine.ledger import Ledger
from ledger.service.intake import intake
from ledger.service.process.process_tuning import collect_less_often
from ledger.wire.beliefs import Assertion, AssertionBatch
from ledger.wire.common import PagedPast
from ledger.wire.intake import Submission
from ledger.wire.time import DAY, HOUR, Time
from ops.bench.identify import databases, opened
from ops.bench.report import Report

Clock = Callable[[], float]

_FIRST = 10_000 * DAY


def _value(name: str, micros: int) -> Assertion:
    start = Time.from_micros(_FIRST + micros)
    return Assertion(subject="ines", predicate="location", value=name, valid_from=start)


class Slot:
    """A value for each hour."""

    def __init__(self, ledger: Ledger, size: int) -> None:
        self._ledger, self._caller, self._turn = ledger, ledger.local("long", create=True), 0
        values = [_value(f"Town {hour}", hour * HOUR) for hour in range(size)]
        written = [self._write(values[start : start + 1000]) for start in range(0, size, 1000)]
        self._oldest = written[0]

    def history(self) -> None:
        page = self._ledger.run(self._caller, beliefs.history, self._oldest, PagedPast(limit=10))
        assert len(page.value.items) == 10

    def candidate(self) -> None:
        self._turn += 1
        new = Assertion(subject="ines", predicate="location", value=f"New {self._turn}")
        submission = Submission(agent_id="scout", correlation_id="c", candidates=[new])
        self._ledger.run(self._caller, intake.submit, submission)

    def backfill(self, values: int = 100) -> None:
        """Before the first value."""
        self._turn += 1
        first = -1000 * self._turn
        self._write([_value(f"Older {n}", n * HOUR) for n in range(first, first + values)])

    def split(self, values: int = 100) -> None:
        """The dearest backfill: each value ends another stored one, and so is two events."""
        self._turn += 1
        self._write([_value(f"Old {self._turn}", n * HOUR + self._turn) for n in range(values)])

    def _write(self, values: list[Assertion]) -> str:
        reply = self._ledger.run(self._caller, beliefs.create_many, AssertionBatch(values))
        return reply.value.items[0].id


def _seconds(work: Callable[[], object], clock: Clock) -> float:
    started = clock()
    work()
    return clock() - started


def _wait_in_batches(ledger: Ledger, work: Callable[[int], None], turn: int, clock: Clock) -> float:
    """How long another tenant's write takes during a backfill of 1,000, in plain batches."""
    other = ledger.local("other", create=True)
    plain = [Assertion(subject=f"s{turn} {n}", predicate="likes", value=n) for n in range(1000)]
    batch = _seconds(lambda: ledger.run(other, beliefs.create_many, AssertionBatch(plain)), clock)
    with ThreadPoolExecutor(1) as thread:
        backfill, longest = thread.submit(work, 1000), 0.0
        while not backfill.done():
            wait = _seconds(lambda: ledger.run(other, beliefs.create, plain[0]), clock)
            longest = max(longest, wait)
        backfill.result()
    return longest / batch


def measure(server_url: str | None, report: Report, rounds: int) -> None:
    # SQLite works in this process, whose own time a busy machine does not stretch.
    clock = time.perf_counter if server_url else time.process_time
    with ExitStack() as stack:
        ledgers = [opened(stack, server_url) for _ in range(2)]
        small, large = map(Slot, ledgers, (1000, 10_000))
        for name, work in (
            ("A page of 10 from its history", Slot.history),
            ("One intake candidate", Slot.candidate),
            ("Backfilling 100 older values", Slot.backfill),
            ("Backfilling 100 between stored ones", Slot.split),
        ):
            times = [
                [_seconds(lambda: work(slot), clock) for slot in (small, large)]  # noqa: B023
                for _ in range(3 * rounds)
            ]
            less, more = map(median, zip(*times, strict=True))
            report.at_most(name, more / less, 2)
            report.figure(f"{name}, ms", f"{less * 1000:.1f}; {more * 1000:.1f}")
        turns = count()
        for name, fill in (("older values", large.backfill), ("between stored ones", large.split)):
            waits = [_wait_in_batches(ledgers[1], fill, next(turns), clock) for _ in range(rounds)]
            report.at_most(f"Another tenant's wait in plain batches, {name}", median(waits), 5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds, report = parser.parse_args().rounds, Report()
    collect_less_often()  # As a server does.
    for report.database, url in databases():
        measure(url, report, rounds)
    print(report)
    sys.exit(bool(report.missed))


if __name__ == "__main__":
    main()
