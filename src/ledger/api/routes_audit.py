from ledger.api import hindsight
from ledger.api.routes import Route

ROUTES: list[Route] = [*hindsight.ROUTES]
