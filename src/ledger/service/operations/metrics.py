"""A scrape: what the workers counted, and how the database stands over all tenants."""

from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from ledger.service.core.subscriptions import erasures_after
from ledger.service.engine.ledger import Ledger
from ledger.service.operations.jobs import jobs_of
from ledger.service.process import counters
from ledger.store.db.database import Connection
from ledger.store.log import outlines, tenants
from ledger.store.log.tenants import Head
from ledger.store.models import builds
from ledger.store.models.builds import Build
from ledger.store.tables import subscriptions
from ledger.wire.errors import UnavailableError
from ledger.wire.time import SECOND


def scrape(ledger: Ledger) -> bytes:
    # An alert on an increase misses a counter's first step, unless it has been seen at zero.
    for source in ("request", "projection", *(job.name for job in jobs_of(ledger))):
        counters.count_failures(source, 0)
    return generate_latest(_Scrape(ledger))


class _Scrape:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def collect(self) -> Iterator[Metric]:
        yield from counters.totals()
        is_up = True
        try:
            with self._ledger.database.read() as connection:
                heads, known = tenants.every(connection), builds.every(connection)
                followers = self._of_subscriptions(connection, heads)
        except UnavailableError:
            is_up = False
        yield GaugeMetricFamily("ledger_database_up", "Whether the database answered.", is_up)
        if is_up:
            yield from self._of_logs(heads)
            yield from self._of_read_models(heads, known)
            yield from followers

    def _of_logs(self, heads: list[Head]) -> Iterator[Metric]:
        now = self._ledger.clock()
        oldest = min([now, *(head.unscrubbed_since or now for head in heads)])
        yield GaugeMetricFamily("ledger_tenants", "Tenants.", len(heads))
        yield GaugeMetricFamily("ledger_events", "Events.", sum(h.position for h in heads))
        yield GaugeMetricFamily(
            "ledger_unscrubbed_seconds",
            "How long erased text has waited to leave the database's files.",
            (now - oldest) / SECOND,
        )

    def _of_read_models(self, heads: list[Head], known: list[Build]) -> Iterator[Metric]:
        lag = _gauge("ledger_projection_lag_events", "How far behind its slowest tenant is.")
        failed = _gauge("ledger_projection_failed", "Tenants for which it has stopped.")
        rebuilding = _gauge("ledger_projection_rebuilding", "Tenants for which it is rebuilding.")
        of_tenant: dict[int, list[Build]] = defaultdict(list)
        for build in known:
            of_tenant[build.tenant_id].append(build)
        for name, projection in self._ledger.catalog.projections.items():
            own = [one for one in known if one.name == name and one.state != "retired"]
            behind = [0]
            for head in () if projection.inline else heads:
                follower = builds.follower(head, projection, of_tenant[head.tenant_id])
                behind.append(head.position - (follower.position if follower else 0))
            lag.add_metric([name], max(behind))
            failed.add_metric([name], len({one.tenant_id for one in own if one.error}))
            rebuilding.add_metric([name], sum(one.state == "rebuilding" for one in own))
        yield from (lag, failed, rebuilding)

    def _of_subscriptions(self, connection: Connection, heads: list[Head]) -> list[Metric]:
        labels = ["tenant_id", "subscription"]
        lag = GaugeMetricFamily(
            "ledger_subscription_lag_events", "Events that it has not reached.", labels=labels
        )
        wait = GaugeMetricFamily(
            "ledger_subscription_erasure_wait_seconds",
            "The age of the oldest erasure that it has not passed.",
            labels=labels,
        )
        head_of, now = {head.tenant_id: head for head in heads}, self._ledger.clock()
        for tenant_id, stored in subscriptions.every(connection):
            head = head_of[tenant_id]
            pending = erasures_after(connection, head, stored.position, 1)
            times = [event.recorded_at for event in outlines.at(connection, tenant_id, pending)]
            named = [str(tenant_id), stored.name]
            lag.add_metric(named, head.position - stored.position)
            wait.add_metric(named, (now - min([now, *times])) / SECOND)
        return [lag, wait]


def _gauge(name: str, description: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(name, description, labels=["projection"])
