"""What a server counts for Prometheus. No label holds anything that a caller wrote."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry, Counter, Histogram, Metric

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10)


class _Counters(NamedTuple):
    registry: "CollectorRegistry"
    requests: "Histogram"
    failures: "Counter"


@contextmanager
def shared_by_workers() -> Iterator[None]:
    """Workers started within this count in mapped files, which any one of them can add up."""
    # Where there is a memory file system, a full disk cannot stop a worker that is counting.
    parent = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="ledger-metrics-", dir=parent) as folder:
        os.environ[_FOLDER] = folder
        yield


@cache
def request_timer(method: str, route: str, status: int) -> Callable[[float], None]:
    return _counters().requests.labels(method, route, status).observe


def count_failures(source: str, number: int = 1) -> None:
    _counters().failures.labels(source).inc(number)


def totals() -> list["Metric"]:
    from prometheus_client.multiprocess import MultiProcessCollector

    if _FOLDER in os.environ:
        return list(MultiProcessCollector(None).collect())  # type: ignore[no-untyped-call]
    return list(_counters().registry.collect())


@cache
def _counters() -> _Counters:
    # The library looks for the shared folder when it is first imported.
    from prometheus_client import CollectorRegistry, Counter, Histogram

    registry = CollectorRegistry()
    requests = Histogram(
        "ledger_request_seconds",
        "Time until a reply begins.",
        ["method", "route", "status"],
        buckets=_SECONDS,
        registry=registry,
    )
    failures = Counter(
        "ledger_failures", "Failures, which the log describes.", ["source"], registry=registry
    )
    return _Counters(registry, requests, failures)
