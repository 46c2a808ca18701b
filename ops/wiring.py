"""The routes and the catalog, for tools and tests that have no open ledger."""

from ledger.api.binding import routes_of
from ledger.service.capabilities import CAPABILITIES
from ledger.service.engine.ledger import catalog_of

ROUTES = routes_of(CAPABILITIES)
CATALOG = catalog_of(CAPABILITIES)
