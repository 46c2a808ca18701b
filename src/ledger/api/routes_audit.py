from ledger.api import audit, hindsight
from ledger.api.routes import Route

ROUTES: list[Route] = [*hindsight.ROUTES, *audit.ROUTES]
