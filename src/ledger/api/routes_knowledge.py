from ledger.api.routes import Route

ROUTES: list[Route] = []
