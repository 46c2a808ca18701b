"""Keeps the read models that follow behind the log close to it, without slowing the writes."""

import time
from collections.abc import Iterator

from ledger.service.engine import rebuilds
from ledger.service.engine.ledger import Ledger
from ledger.service.engine.throttle import rest_after, share_beside_requests
from ledger.store.log import tenants
from ledger.store.log.tenants import Head
from ledger.store.models import builds
from ledger.store.models.projection import Projection
from ledger.wire.errors import ServerError, UnavailableError


def lagging(ledger: Ledger) -> list[tuple[Head, Projection]]:
    """One that has failed is left until a read needs it, or it is rebuilt."""
    with ledger.database.read() as connection:
        heads, known = tenants.every(connection), builds.every(connection)
    by_place = {build[:3]: build for build in known}
    return [
        (head, one)
        for head in heads
        for one in ledger.catalog.projections.values()
        if not one.inline
        for build in [by_place.get((head.tenant_id, one.name, head.live(one.name).generation))]
        if (build.position if build else 0) < head.position and not (build and build.error)
    ]


def follow(ledger: Ledger) -> Iterator[None]:
    """One step for each in turn. A read that needs one catches it up first, so lag is no fault."""
    while behind := lagging(ledger):
        for head, projection in behind:
            started = time.monotonic()
            try:
                rebuilds.follow_once(ledger, head.tenant_id, projection)
            except UnavailableError:
                raise
            except ServerError:
                pass  # It is reported and shows in status. The others go on.
            yield
            rest_after(started, lambda: share_beside_requests(ledger))
