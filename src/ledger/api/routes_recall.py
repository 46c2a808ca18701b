from ledger.api import memories
from ledger.api.routes import Route

ROUTES: list[Route] = [*memories.ROUTES]
