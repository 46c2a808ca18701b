"""One run: write, break things, then check."""

import random
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ops.faults import checks
from ops.faults.cluster import TENANTS, Cluster
from ops.faults.kinds import Faults
from ops.faults.writers import Writers

_TRIES = 20


@dataclass
class Report:
    disk: str
    faults: Counter[str] = field(default_factory=Counter)
    acknowledged: int = 0
    refused: int = 0
    unanswered: int = 0
    events: int = 0
    findings: list[str] = field(default_factory=list)


def run(
    programs: Path | None,
    count: int,
    seed: int,
    *,
    bug: str | None = None,
    only: Collection[str] = (),
    progress: Callable[[str], None] = lambda _name: None,
) -> Report:
    """The seed fixes the order of the faults and what is drawn for each, but not thread timing."""
    with ExitStack() as stack:
        cluster = Cluster(stack, programs, bug)
        writers = Writers(cluster, seed)
        stack.callback(writers.stop)
        report = Report("tmpfs" if cluster.disk.is_mounted else "file size limit")
        kinds = [k for k in Faults(cluster, writers, seed).kinds if not only or k.__name__ in only]
        if not kinds:
            raise ValueError(f"there is no fault named {', '.join(only)} on this database")
        chance = random.Random(seed)
        rounds = [kind for _ in range(count) for kind in chance.sample(kinds, len(kinds))]
        for fault in rounds[:count]:
            _inflict(fault, cluster, writers)
            report.faults[fault.__name__] += 1
            progress(fault.__name__)
        writers.wait_for_progress()
        writers.stop()
        report.acknowledged = sum(one.fate != "unknown" for one in writers.attempts)
        report.refused, report.unanswered = writers.refused, writers.unanswered
        report.findings += writers.findings
        for tenant in TENANTS:
            lines = checks.read_log(cluster, tenant)
            report.events += len(lines)
            own = [one for one in writers.attempts if one.tenant == tenant]
            report.findings += [*checks.of_log(lines, own), *checks.of_ledger(cluster, tenant)]
        report.findings += checks.of_server_output(cluster)
    return report


def _inflict(fault: Callable[[], bool], cluster: Cluster, writers: Writers) -> None:
    for _ in range(_TRIES):
        writers.wait_for_progress()
        hit = fault()
        cluster.wait_until_ready()
        if hit:
            return
    raise RuntimeError(f"{fault.__name__} missed {_TRIES} times: {writers.findings[-1:]}")
