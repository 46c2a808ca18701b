from ledger.api import knowledge
from ledger.api.routes import Route

ROUTES: list[Route] = [*knowledge.ROUTES]
