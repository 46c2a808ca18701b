from ledger.api import users

ROUTES = [*users.ROUTES]
