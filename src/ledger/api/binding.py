"""Makes a route of each endpoint, with the use case that serves it."""

from collections.abc import Sequence

from ledger.api import streams
from ledger.api.routes import Route
from ledger.service.engine.ledger import Capability, use_cases_of
from ledger.wire.endpoint import JSON


def routes_of(capabilities: Sequence[Capability]) -> list[Route]:
    routes = []
    for endpoint, use_case in use_cases_of(capabilities).items():
        respond = None if endpoint.media_type == JSON else streams.RESPONDERS[endpoint]
        routes.append(Route(endpoint, use_case, respond, streams.IN_PIECES.get(endpoint)))
    return routes
