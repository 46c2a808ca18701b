from ledger.api.routes import Route
from ledger.service import users

ROUTES = [
    Route("POST", "/v1/users/profiles", users.set_profile, 201, unless_created=200),
    Route("GET", "/v1/users/profiles", users.profiles),
]
